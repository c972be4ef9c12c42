# Scans a candidate, replays it on held-out atoms, and settles its trial.
attempts: 4
backoff_seconds: 1
timeout_seconds: 3600
concurrency: 4
off_peak: true
