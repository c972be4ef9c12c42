# Leads the nightly batch through its phases, and writes its report.
schedule: "0 2 * * *"
time_zone: UTC
window_hours: 4
attempts: 8
backoff_seconds: 5
timeout_seconds: 1800
concurrency: 1
