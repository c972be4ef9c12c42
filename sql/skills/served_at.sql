-- The version that each skill had on main just before the moment $1.
SELECT coalesce(jsonb_object_agg(skill_id, version_after) FILTER (WHERE version_after IS NOT NULL), '{}')
FROM (
    SELECT DISTINCT ON (skill_id) skill_id, version_after
    FROM skill_evolution_events
    WHERE created_at < $1 AND event_type NOT IN ('staged', 'deleted')
    ORDER BY skill_id, id DESC
) latest
