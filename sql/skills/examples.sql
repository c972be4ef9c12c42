SELECT atom.passages -> 0 ->> 'text' AS request, atom.request_embedding, atom.embedding, atom.terms
FROM skill_trajectory_links link
JOIN atoms atom ON atom.id = link.atom_id
WHERE link.skill_id = $1 AND atom.space = $2
ORDER BY link.atom_id DESC
LIMIT 100
