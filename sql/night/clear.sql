-- Clears what is no longer needed, and gives the number of jobs among it. Failed jobs stay until someone acts.
WITH cleared AS (
    DELETE FROM apalis.jobs
    WHERE (status = 'Done' OR metadata ? 'cancelled')
        AND coalesce(done_at, run_at) < now() - CASE WHEN metadata ? 'repeated' THEN interval '1 hour' ELSE make_interval(days => $1) END
    RETURNING metadata
), workers AS (
    DELETE FROM apalis.workers worker
    WHERE last_seen < now() - interval '1 day' AND NOT EXISTS (SELECT FROM apalis.jobs WHERE lock_by = worker.id)
), holds AS (
    DELETE FROM job_holds WHERE until < now()
), accounts AS (
    DELETE FROM operations.accounts WHERE day < current_date - $1
)
SELECT count(*) FROM cleared WHERE NOT metadata ? 'repeated'
