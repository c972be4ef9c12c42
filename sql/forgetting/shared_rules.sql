-- The rules that rest on the trajectories $1 and on others, with the lessons and quotes on either side.
SELECT rule.id, rule.text,
    string_agg(said, ' ') FILTER (WHERE evidence.trajectory_id = ANY($1)) AS forgotten,
    string_agg(said, ' ') FILTER (WHERE evidence.trajectory_id <> ALL($1)) AS kept
FROM skill_rules rule
JOIN rule_evidence evidence ON evidence.rule_id = rule.id
LEFT JOIN atoms atom ON atom.id = evidence.atom_id,
LATERAL (
    SELECT concat_ws(' ', evidence.quote, string_agg(concat_ws(' ', lesson ->> 'text', lesson ->> 'quote'), ' ')) AS said
    FROM jsonb_array_elements(atom.lessons) lesson
) words
WHERE rule.id IN (SELECT rule_id FROM rule_evidence WHERE trajectory_id = ANY($1))
GROUP BY rule.id, rule.text
HAVING bool_or(evidence.trajectory_id <> ALL($1))
