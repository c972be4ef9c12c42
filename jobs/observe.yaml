# Takes facets of a user's most telling conversations, and evolves their profile and recipes.
attempts: 4
backoff_seconds: 1
timeout_seconds: 3600
concurrency: 2
off_peak: true
