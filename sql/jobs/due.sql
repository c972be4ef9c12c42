-- A user's jobs that are running, or will run within $2 seconds, by kind.
SELECT job_type, count(*)
FROM apalis.jobs
WHERE metadata -> 'user' = $1::text AND status <> 'Done'
    AND (status IN ('Queued', 'Running')
        OR (status = 'Pending' OR status = 'Failed' AND attempts < max_attempts)
            AND run_at < now() + make_interval(secs => $2))
GROUP BY job_type
