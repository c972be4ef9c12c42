INSERT INTO apalis.jobs (id, job_type, job, status, attempts, max_attempts, run_at, done_at, priority, last_result, idempotency_key, metadata)
SELECT id, job_type, job, status, attempts, max_attempts, run_at, done_at, priority, last_result, idempotency_key, metadata
FROM json_populate_recordset(NULL::apalis.jobs, $1::json)
