-- Marks trajectory $1 as changed from message $2, to be read again from the atom that holds message $3.
-- That is due after $4 quiet seconds, or now if it has gained $5 turns. Gives the wait.
WITH shared AS (
    -- The longest opening that an earlier trajectory has too.
    SELECT own.position + 1 AS messages, earlier.trajectory_id
    FROM trajectory_messages own,
        LATERAL (
            SELECT trajectory_id FROM trajectory_messages
            WHERE chain = own.chain AND trajectory_id < $1 ORDER BY trajectory_id LIMIT 1
        ) earlier
    WHERE own.trajectory_id = $1
    ORDER BY own.position DESC
    LIMIT 1
), restart AS (
    SELECT coalesce(max(start_message), 0) AS message FROM atoms WHERE trajectory_id = $1 AND start_message <= $3
)
UPDATE evolution_trajectories
SET status = 'discovered', reason = NULL, processed_at = NULL, changed_at = now(), revision = revision + 1,
    due_at = now() + make_interval(secs => CASE WHEN user_turns - turns_read >= $5 THEN 0 ELSE $4 END),
    read_from = CASE WHEN changed_from IS NULL THEN restart.message ELSE least(read_from, restart.message) END,
    changed_from = least(changed_from, $2),
    shared_messages = coalesce((SELECT messages FROM shared), 0),
    shares_with = (SELECT trajectory_id FROM shared)
FROM restart
WHERE id = $1
RETURNING extract(epoch FROM due_at - now())::float8
