# Brings a skill's git repository up to date.
attempts: 4
backoff_seconds: 1
timeout_seconds: 300
concurrency: 2
