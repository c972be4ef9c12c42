-- The conversations that are not learned, and have no failed job to show for it.
SELECT trajectory::text
FROM evolution_trajectories trajectory
WHERE status NOT IN ('done', 'filtered') AND NOT EXISTS (
    SELECT FROM operations.jobs
    WHERE user_id = trajectory.user_id AND state = 'failed' AND last_error IS NOT NULL
        AND (subject ->> 'trajectory' = trajectory.id::text OR subject ->> 'trajectory' IS NULL AND kind IN ('index', 'route'))
)
