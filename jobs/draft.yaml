# Proposes the next version of a skill from its evidence.
attempts: 4
backoff_seconds: 1
timeout_seconds: 1800
concurrency: 4
off_peak: true
