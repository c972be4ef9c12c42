-- The jobs that failed because a service was away. Each is given three more nights at most.
UPDATE apalis.jobs SET metadata = metadata || hstore('nights', (coalesce((metadata -> 'nights')::integer, 0) + 1)::text)
WHERE status <> 'Done' AND operations.job_state(status, attempts, max_attempts, metadata) = 'failed'
    AND metadata -> 'outage' = 'true' AND coalesce((metadata -> 'nights')::integer, 0) < 3
RETURNING id
