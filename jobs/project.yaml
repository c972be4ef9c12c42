# Brings the git repository of a skill or a soul up to date.
attempts: 4
backoff_seconds: 1
timeout_seconds: 300
concurrency: 2
