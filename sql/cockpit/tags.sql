-- The tags of the served skills that the most tasks stand behind.
SELECT tag, count(*) AS skills, sum(coalesce(tasks, 1))::bigint AS weight
FROM user_skills
CROSS JOIN unnest(tags) tag
LEFT JOIN (SELECT skill_id AS id, count(*) AS tasks FROM skill_trajectory_links GROUP BY 1) linked USING (id)
WHERE state <> 'baby' AND deleted_at IS NULL AND merged_into IS NULL AND length(tag) > 1
GROUP BY tag
ORDER BY weight DESC, tag
LIMIT 40
