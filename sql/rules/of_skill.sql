SELECT id, kind, text, attachment, removed, (
    SELECT coalesce(jsonb_agg(to_jsonb(evidence) ORDER BY trajectory_id, position), '[]')
    FROM rule_evidence evidence WHERE rule_id = rule.id AND atom_id IS NOT NULL
) AS evidence
FROM skill_rules rule
WHERE skill_id = $1
ORDER BY id
