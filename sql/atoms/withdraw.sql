-- Deletes the atoms of trajectory $1 that reach past message $2, and gives what their successors may inherit.
WITH gone AS (
    DELETE FROM atoms WHERE trajectory_id = $1 AND end_message > $2 RETURNING id, start_message, lessons
)
SELECT coalesce(jsonb_agg(to_jsonb(link) || to_jsonb(gone) || jsonb_build_object('evidence', (
    SELECT coalesce(jsonb_agg(jsonb_build_object('rule_id', rule_id, 'position', position)), '[]')
    FROM rule_evidence WHERE atom_id = gone.id
))), '[]')
FROM gone
JOIN skill_trajectory_links link ON link.atom_id = gone.id
