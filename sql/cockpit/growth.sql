-- What the level is made of, for each category that has any skill.
SELECT coalesce(nullif(category, ''), 'other') AS category,
    count(*) FILTER (WHERE state <> 'baby') AS skills,
    count(*) FILTER (WHERE state = 'baby') AS babies,
    coalesce(sum(improvements), 0)::bigint AS improvements,
    coalesce(sum(uses), 0)::bigint AS uses
FROM user_skills
LEFT JOIN (
    SELECT skill_id AS id, count(*) AS improvements
    FROM skill_trials WHERE verdict = 'promoted' AND base_version IS NOT NULL GROUP BY 1
) improved USING (id)
LEFT JOIN (SELECT skill_id AS id, count(DISTINCT conversation_id) AS uses FROM skill_uses GROUP BY 1) used USING (id)
WHERE deleted_at IS NULL AND merged_into IS NULL
GROUP BY 1
