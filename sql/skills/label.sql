SELECT name, version, jsonb_build_object(
    'user', external_id, 'user_uuid', user_id, 'project', project, 'frozen', state = 'frozen',
    'merged', merged_into IS NOT NULL, 'deleted_at', deleted_at, 'accepted', ARRAY(
        SELECT jsonb_build_object('id', id, 'skill', skill.name, 'rule', rule, 'file', file, 'reason', reason)
        FROM accepted_findings WHERE skill_id = $1 ORDER BY id
    ),
    'subject', CASE WHEN embedding IS NULL
        THEN (SELECT jsonb_build_object('space', space, 'signs', signs) FROM skill_subjects WHERE skill_id = $1)
        ELSE jsonb_build_object('space', space, 'signs', binary_quantize(embedding))
    END
)
FROM user_skills skill
JOIN user_evolution_config USING (user_id)
WHERE id = $1
