SELECT name, version, jsonb_build_object(
    'user', external_id, 'user_uuid', user_id, 'project', project, 'frozen', state = 'frozen',
    'merged', merged_into IS NOT NULL, 'deleted_at', deleted_at
)
FROM user_skills
JOIN user_evolution_config USING (user_id)
WHERE id = $1
