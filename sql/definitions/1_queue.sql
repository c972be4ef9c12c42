-- The order in which jobs run, and the reasons for which they wait.

-- PostgreSQL inlines it, so the partial index of waiting jobs still applies.
CREATE OR REPLACE FUNCTION operations.is_waiting(status text, attempts integer, max_attempts integer)
RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN status = 'Pending' OR status = 'Failed' AND attempts < max_attempts;

-- Users take turns: a user's first waiting job joins the front of its queue, and each further one a round later.
-- It has to see every user's jobs, and tells nothing about them.
CREATE OR REPLACE FUNCTION operations.next_priority(kind text, owner text) RETURNS integer
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = public AS $$
BEGIN
    RETURN least(0, (
        SELECT priority FROM apalis.jobs
        WHERE job_type = kind AND operations.is_waiting(status, attempts, max_attempts) AND run_at <= now()
        ORDER BY priority DESC LIMIT 1
    ), (
        SELECT priority - 1 FROM apalis.jobs
        WHERE metadata -> 'user' = owner AND job_type = kind AND status = 'Pending' AND status <> 'Done'
        ORDER BY priority LIMIT 1
    ));
END $$;

-- Takes the place of apalis's own function, to pass over what has to wait.
-- A worker names in `skillmill.held` the kinds of job that it takes only while a night's window is open.
CREATE OR REPLACE FUNCTION apalis.get_jobs(worker_id text, v_job_type text, v_job_count integer DEFAULT 5)
RETURNS SETOF apalis.jobs LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM operations.paused_queues WHERE kind = v_job_type)
        OR EXISTS (SELECT FROM apalis.workers WHERE id = worker_id AND layers = 'draining')
        OR v_job_type = ANY(string_to_array(current_setting('skillmill.held', true), ','))
            AND NOT EXISTS (SELECT FROM operations.nights WHERE closes_at > now())
    THEN
        RETURN;
    END IF;
    RETURN QUERY
    UPDATE apalis.jobs SET status = 'Queued', lock_by = worker_id, lock_at = now()
    WHERE id = ANY(ARRAY(
        SELECT id FROM apalis.jobs
        WHERE job_type = v_job_type AND operations.is_waiting(status, attempts, max_attempts)
            AND run_at < now()
            AND metadata -> 'user' NOT IN (SELECT user_id::text FROM job_holds WHERE kind = v_job_type AND until > now())
            -- Its twin is still running, and the two would do the same work.
            AND job NOT IN (SELECT job FROM apalis.jobs WHERE job_type = v_job_type AND status IN ('Queued', 'Running'))
        ORDER BY priority DESC, run_at
        LIMIT v_job_count
        FOR UPDATE SKIP LOCKED
    ))
    RETURNING *;
END $$;

CREATE OR REPLACE FUNCTION operations.job_state(status text, attempts integer, max_attempts integer, metadata hstore)
RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN status = 'Done' THEN 'done'
    WHEN status IN ('Queued', 'Running') THEN 'running'
    WHEN operations.is_waiting(status, attempts, max_attempts) THEN 'waiting'
    WHEN metadata ? 'cancelled' THEN 'cancelled'
    ELSE 'failed'
END;

-- The trajectories that cannot go on without a job: the one that it reads, or all that wait for their atoms' vectors.
CREATE OR REPLACE FUNCTION operations.trajectories_behind(owner uuid, job bytea) RETURNS SETOF uuid LANGUAGE sql STABLE AS $$
    SELECT (convert_from($2, 'UTF8')::jsonb ->> 'trajectory')::uuid
    UNION ALL
    SELECT trajectory_id FROM atoms
    WHERE convert_from($2, 'UTF8')::jsonb @> '{"kind": "index", "atom": null}' AND user_id = $1 AND state = 'read'
$$;

-- Jobs as an operator thinks of them. A run that only put its job back to wait is left out.
CREATE OR REPLACE VIEW operations.jobs WITH (security_invoker) AS
SELECT job.id, job.job_type AS kind, state, (job.metadata -> 'user')::uuid AS user_id,
    convert_from(job.job, 'UTF8')::jsonb - 'user' - 'kind' AS subject,
    least(job.attempts, job.max_attempts) AS attempts, job.max_attempts,
    greatest(job.run_at, hold.until) AS run_at, job.done_at, job.last_result ->> 'Err' AS last_error,
    paused.kind IS NOT NULL AS is_paused,
    CASE WHEN paused.kind IS NOT NULL THEN 'its queue is paused' ELSE hold.cause END AS waits_for,
    job.status, job.metadata
FROM apalis.jobs job
CROSS JOIN operations.job_state(job.status, job.attempts, job.max_attempts, job.metadata) state
LEFT JOIN job_holds hold
    ON state = 'waiting' AND (hold.user_id::text, hold.kind) = (job.metadata -> 'user', job.job_type) AND hold.until > now()
LEFT JOIN operations.paused_queues paused ON state = 'waiting' AND paused.kind = job.job_type
WHERE NOT job.metadata ? 'repeated';
GRANT SELECT ON operations.jobs TO skillmill_app, skillmill_system;

-- apalis wakes workers only for a new job, and not for one that is brought forward.
CREATE OR REPLACE TRIGGER notify_when_sooner AFTER UPDATE OF run_at ON apalis.jobs
    FOR EACH ROW WHEN (NEW.run_at < OLD.run_at) EXECUTE FUNCTION apalis.notify_new_jobs();
