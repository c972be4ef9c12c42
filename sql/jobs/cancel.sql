-- Cancels the jobs with id $1, state $2, kind $3 and user $4 that wait or have failed. Any argument may be null.
WITH cancelled AS (
    UPDATE apalis.jobs SET status = 'Killed', done_at = now(), metadata = metadata || 'cancelled => yes'
    WHERE status IN ('Pending', 'Failed', 'Killed') AND id IN (
        SELECT job.id FROM operations.jobs job LEFT JOIN user_evolution_config owner USING (user_id)
        WHERE state IN ('waiting', 'failed') AND ($1::text IS NULL OR job.id = $1) AND ($2::text IS NULL OR state = $2)
            AND ($3::text IS NULL OR kind = $3) AND ($4::text IS NULL OR owner.external_id = $4)
    )
    RETURNING (metadata -> 'user')::uuid AS user_id, job
), stopped AS (
    UPDATE evolution_trajectories SET status = 'error', reason = 'its job was cancelled'
    WHERE (user_id, id) IN (SELECT user_id, operations.trajectories_behind(user_id, job) FROM cancelled)
        AND processed_at IS NULL
)
SELECT count(*) FROM cancelled
