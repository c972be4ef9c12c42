SELECT ARRAY(
        SELECT name FROM user_skills WHERE state = 'staging' AND deleted_at IS NULL AND merged_into IS NULL ORDER BY name
    ) AS on_trial,
    (SELECT count(*) FROM analytics.idle_skills) AS idle_skills,
    count(*) AS conversations,
    count(*) FILTER (WHERE processed_at IS NULL AND status <> 'error') AS learning,
    count(*) FILTER (WHERE status = 'error') AS failed
FROM evolution_trajectories
