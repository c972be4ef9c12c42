-- Moves trajectories that have been read to the stage of their slowest atom.
UPDATE evolution_trajectories trajectory
SET (status, reason, processed_at) = (
    SELECT status, CASE WHEN status = 'filtered' THEN coalesce($2, 'it holds no task of its own') END,
        CASE WHEN status IN ('done', 'filtered') THEN now() END
    FROM (
        SELECT CASE
            WHEN bool_or(state = 'read') THEN 'split_done'
            WHEN bool_or(state = 'indexed') THEN 'indexed'
            WHEN bool_or(NOT small_talk) THEN 'done'
            ELSE 'filtered'
        END AS status
        FROM atoms WHERE trajectory_id = trajectory.id
    ) stage
)
WHERE id = ANY($1) AND changed_from IS NULL
