# Embeds a user's new atoms together, or one atom that failed among them.
attempts: 4
backoff_seconds: 1
timeout_seconds: 900
concurrency: 4
