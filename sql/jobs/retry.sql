-- Gives the jobs $1 a fresh start now, unless they are running or done, and says how many those are.
-- Of the accounts $2, or of all if that is null, those that are paused are tried again at once.
WITH retried AS (
    UPDATE apalis.jobs
    SET status = 'Pending', attempts = 0, run_at = least(run_at, now()), done_at = NULL,
        metadata = metadata - 'cancelled'::text
    WHERE id = ANY($1) AND status IN ('Pending', 'Failed', 'Killed')
    RETURNING (metadata -> 'user')::uuid AS user_id, job
), lifted AS (
    DELETE FROM job_holds WHERE user_id IN (SELECT user_id FROM retried)
), probed AS (
    UPDATE operations.accounts SET paused_until = NULL, refused_at = NULL, refusal = NULL
    WHERE refused_at IS NOT NULL AND (account = ANY($2)) IS NOT FALSE
), reopened AS (
    UPDATE evolution_trajectories
    SET reason = NULL, due_at = now(),
        status = CASE WHEN status <> 'error' THEN status WHEN changed_from IS NULL THEN 'split_done' ELSE 'discovered' END
    WHERE (user_id, id) IN (SELECT user_id, operations.trajectories_behind(user_id, job) FROM retried)
        AND processed_at IS NULL
)
SELECT count(*) FROM retried
