# Asks the model about one atom that several skills fit equally well.
attempts: 4
backoff_seconds: 1
timeout_seconds: 900
concurrency: 4
off_peak: true
