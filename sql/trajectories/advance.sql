-- Moves trajectories that have been read to the stage of their slowest atom.
WITH stage AS (
    SELECT trajectory.id,
        CASE
            WHEN bool_or(atom.state = 'read') THEN 'split_done'
            WHEN bool_or(atom.state = 'indexed') THEN 'indexed'
            WHEN bool_or(NOT atom.small_talk) THEN 'done'
            ELSE 'filtered'
        END AS status
    FROM evolution_trajectories trajectory
    LEFT JOIN atoms atom ON atom.trajectory_id = trajectory.id
    WHERE trajectory.id = ANY($1)
    GROUP BY trajectory.id
)
UPDATE evolution_trajectories trajectory
SET status = stage.status,
    reason = CASE WHEN stage.status = 'filtered' THEN coalesce($2, 'it holds no task of its own') END,
    processed_at = CASE WHEN stage.status IN ('done', 'filtered') THEN now() END
FROM stage
WHERE trajectory.id = stage.id AND trajectory.changed_from IS NULL
