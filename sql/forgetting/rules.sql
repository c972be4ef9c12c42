-- Deletes the rules that rest on the trajectories $1 alone, now or in the past, and gives them.
DELETE FROM skill_rules rule
WHERE id IN (SELECT rule_id FROM rule_evidence WHERE trajectory_id = ANY($1))
    AND NOT EXISTS (SELECT FROM rule_evidence WHERE rule_id = rule.id AND trajectory_id <> ALL($1))
RETURNING skill_id, id, kind, text, attachment, removed, '[]'::jsonb AS evidence
