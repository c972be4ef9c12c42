# Ends a user's night: merges duplicates, marks idle skills, purges expired deletions and takes the snapshot.
attempts: 4
backoff_seconds: 1
timeout_seconds: 900
concurrency: 2
