-- A user's jobs that are running, or will run within $2 seconds unless something holds them, by kind.
-- With each kind comes what holds it for longer than that, if anything does and none of it runs.
SELECT job_type AS kind, count(*), CASE WHEN NOT bool_or(state = 'running') THEN coalesce(
    (SELECT format('the %s queue is paused', kind) FROM operations.paused_queues WHERE kind = job_type),
    (SELECT cause FROM job_holds WHERE (user_id, kind) = ($1, job_type) AND until > now() + make_interval(secs => $2))
) END AS obstacle
FROM apalis.jobs, operations.job_state(status, attempts, max_attempts, metadata) state
WHERE metadata -> 'user' = $1::text AND status <> 'Done'
    AND (state = 'running' OR state = 'waiting' AND run_at < now() + make_interval(secs => $2))
GROUP BY job_type
