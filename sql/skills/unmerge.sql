-- Brings back the skills among $1 that were merged into another after the moment $2, with the atoms that their lines
-- rest on. Learning does not merge them again.
WITH parted AS (
    UPDATE user_skills SET merged_into = NULL, stays_apart = true
    WHERE id = ANY($1) AND merged_into IS NOT NULL AND updated_at >= $2
    RETURNING id
), moved AS (
    UPDATE skill_trajectory_links link SET skill_id = rule.skill_id, fresh = false
    FROM rule_evidence evidence
    JOIN skill_rules rule ON rule.id = evidence.rule_id
    WHERE evidence.atom_id = link.atom_id AND rule.skill_id IN (TABLE parted)
)
TABLE parted
