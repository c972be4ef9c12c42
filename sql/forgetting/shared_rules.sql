-- The rules that rest on the trajectories $1 and on others, with the lessons and quotes on either side.
-- A skill's name, heading and project stay, so their words count as kept.
SELECT rule.id, rule.text,
    string_agg(said, ' ') FILTER (WHERE evidence.trajectory_id = ANY($1)) AS forgotten,
    concat_ws(' ', string_agg(said, ' ') FILTER (WHERE evidence.trajectory_id <> ALL($1)), (
        SELECT concat_ws(' ', name, project, substring(files ->> 'SKILL.md' FROM '\n# ([^\n]*)'))
        FROM user_skills skill
        LEFT JOIN skill_versions served ON (served.skill_id, served.version) = (skill.id, skill.version)
        WHERE skill.id = rule.skill_id
    )) AS kept
FROM skill_rules rule
JOIN rule_evidence evidence ON evidence.rule_id = rule.id
LEFT JOIN atoms atom ON atom.id = evidence.atom_id,
LATERAL (
    SELECT concat_ws(' ', evidence.quote, string_agg(concat_ws(' ', lesson ->> 'text', lesson ->> 'quote'), ' ')) AS said
    FROM jsonb_array_elements(atom.lessons) lesson
) words
WHERE rule.id IN (SELECT rule_id FROM rule_evidence WHERE trajectory_id = ANY($1))
GROUP BY rule.id, rule.text, rule.skill_id
HAVING bool_or(evidence.trajectory_id <> ALL($1))
