-- Where the conversations that came or changed since $1 are in the pipeline, and what that has brought.
SELECT count(*) AS conversations,
    count(*) FILTER (WHERE status NOT IN ('discovered', 'splitting', 'error')) AS read,
    count(*) FILTER (WHERE status IN ('done', 'filtered')) AS learned,
    count(*) FILTER (WHERE status = 'error') AS failed,
    (SELECT count(*) FROM atoms WHERE created_at >= $1 AND NOT small_talk) AS tasks,
    ARRAY(
        SELECT name FROM user_skills
        WHERE state <> 'baby' AND deleted_at IS NULL AND merged_into IS NULL AND id IN (
            SELECT skill_id FROM skill_evolution_events
            WHERE created_at >= $1 AND event_type IN ('created', 'updated', 'staged', 'promoted')
        )
        ORDER BY name
    ) AS skills
FROM evolution_trajectories
WHERE changed_at >= $1
