# Splits a conversation into atoms, scores them and finds their lessons.
attempts: 4
backoff_seconds: 1
timeout_seconds: 7200
concurrency: 8
off_peak: true
