-- Places the atoms $1 with skill $2, where they are new evidence.
INSERT INTO skill_trajectory_links (atom_id, skill_id, trajectory_id)
SELECT id, $2, trajectory_id FROM atoms WHERE id = ANY($1)
ON CONFLICT (user_id, atom_id) DO UPDATE SET skill_id = $2, fresh = true, drafted_in = NULL
