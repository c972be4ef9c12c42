# Places a user's new atoms with skills, merges twins and splits what is too broad.
attempts: 4
backoff_seconds: 1
timeout_seconds: 3600
concurrency: 2
