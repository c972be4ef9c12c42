-- The unfinished jobs, as a backup keeps them.
SELECT to_json(saved)::text FROM (
    SELECT id, job_type, job, CASE WHEN status IN ('Queued', 'Running') THEN 'Pending' ELSE status END AS status,
        attempts, max_attempts, run_at, done_at, priority, last_result, idempotency_key, metadata::text
    FROM apalis.jobs WHERE status <> 'Done'
) saved
