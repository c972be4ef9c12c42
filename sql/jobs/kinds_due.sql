-- Those of the kinds $1 that have a job whose time has come.
SELECT kind FROM unnest($1::text[]) kind, LATERAL (
    SELECT FROM apalis.jobs
    WHERE job_type = kind AND operations.is_waiting(status, attempts, max_attempts) AND run_at < now()
    ORDER BY priority DESC LIMIT 1
) job
