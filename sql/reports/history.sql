-- The latest 50 changes to skills
SELECT created_at, skill, event_type, version_before, version_after
FROM analytics.evolution_history
ORDER BY created_at DESC
LIMIT 50
