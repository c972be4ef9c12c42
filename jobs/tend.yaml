# Applies stated preferences, retracts rules that lost their evidence, and refreshes what recall matches.
attempts: 4
backoff_seconds: 1
timeout_seconds: 900
concurrency: 2
