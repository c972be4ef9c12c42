SELECT atom.id, atom.trajectory_id, link.skill_id, atom.embedding, atom.request_embedding, atom.terms
FROM atoms atom
LEFT JOIN skill_trajectory_links link ON link.atom_id = atom.id
WHERE atom.state = 'indexed' AND atom.space = $1
ORDER BY atom.id
LIMIT $2
