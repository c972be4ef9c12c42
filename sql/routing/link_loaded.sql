-- Places each of the atoms $1 for which an agent loaded an imported skill with that skill, which no likeness to its
-- earlier atoms could do at first.
INSERT INTO skill_trajectory_links (atom_id, skill_id, trajectory_id)
SELECT DISTINCT ON (atom.id) atom.id, skill.id, atom.trajectory_id
FROM atoms atom
JOIN evolution_trajectories trajectory ON trajectory.id = atom.trajectory_id
JOIN skill_uses use ON use.conversation_id = trajectory.conversation_id AND use.requests && atom.turns
JOIN user_skills skill ON skill.id = use.skill_id
WHERE atom.id = ANY($1) AND use.from_folder AND skill.upstream IS NOT NULL AND skill.merged_into IS NULL
ORDER BY atom.id, skill.id
ON CONFLICT DO NOTHING
RETURNING atom_id, skill_id
