INSERT INTO library_snapshots (number, versions, taken_at)
SELECT (SELECT coalesce(max(number), 0) + 1 FROM library_snapshots), (
    SELECT coalesce(jsonb_object_agg(id, version), '{}') FROM user_skills
    WHERE version IS NOT NULL AND merged_into IS NULL
), clock_timestamp()
WHERE (SELECT max(created_at) FROM skill_evolution_events)
    > coalesce((SELECT max(taken_at) FROM library_snapshots), '-infinity')
