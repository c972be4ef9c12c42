-- Stores a rule of skill $2, or adds to the evidence of the one that has this text.
WITH rule AS (
    INSERT INTO skill_rules AS known (id, skill_id, kind, text, attachment) VALUES ($1, $2, $3, $4, $5)
    ON CONFLICT (user_id, skill_id, kind, md5(text)) DO UPDATE SET attachment = coalesce($5, known.attachment)
    RETURNING id
)
INSERT INTO rule_evidence (rule_id, trajectory_id, position, atom_id, quote)
SELECT DISTINCT ON (trajectory_id, position) rule.id, trajectory_id, position, atom_id, quote
FROM rule, jsonb_to_recordset($6) AS evidence (trajectory_id uuid, position integer, atom_id uuid, quote text)
ON CONFLICT (user_id, rule_id, trajectory_id, position) DO UPDATE SET atom_id = excluded.atom_id, quote = excluded.quote
