SELECT name, description, state, coalesce(version, 0) AS version, project, category, tags, updated_at,
    (SELECT version FROM skill_trials WHERE skill_id = skill.id AND verdict IS NULL) AS candidate,
    (SELECT count(DISTINCT conversation_id) FROM skill_uses WHERE skill_id = skill.id) AS use_count,
    (SELECT count(DISTINCT trajectory_id) FROM skill_trajectory_links WHERE skill_id = skill.id) AS conversations
FROM user_skills skill
WHERE merged_into IS NULL
ORDER BY state = 'baby', conversations DESC, name
