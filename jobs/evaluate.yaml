# Writes a stored skill's eval suite, or runs it. Each attempt goes on from what the last one finished.
attempts: 4
backoff_seconds: 5
timeout_seconds: 3600
concurrency: 2
