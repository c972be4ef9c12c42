-- Deletes the rules that rest on the trajectories $1 alone, now or in the past, and the rules $2, and gives them.
-- The other evidence of $2 counts as new, so that those are drafted again in other words.
WITH refreshed AS (
    UPDATE skill_trajectory_links SET fresh = true, spent = true, drafted_in = NULL
    WHERE atom_id IN (SELECT atom_id FROM rule_evidence WHERE rule_id = ANY($2))
)
DELETE FROM skill_rules rule
WHERE id = ANY($2)
    OR id IN (SELECT rule_id FROM rule_evidence WHERE trajectory_id = ANY($1))
        AND NOT EXISTS (SELECT FROM rule_evidence WHERE rule_id = rule.id AND trajectory_id <> ALL($1))
RETURNING skill_id, id, kind, text, attachment, removed, '[]'::jsonb AS evidence
