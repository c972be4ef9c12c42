# Moves atoms and skills that another embedding model placed into the current space.
attempts: 4
backoff_seconds: 1
timeout_seconds: 7200
concurrency: 1
