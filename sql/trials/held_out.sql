-- An atom of skill $1 from a conversation that no draft has seen and no replay has used.
SELECT atom.id, atom.trajectory_id, atom.intent, atom.score, atom.lessons, atom.terms, atom.start_message,
    atom.end_message
FROM skill_trajectory_links link
JOIN atoms atom ON atom.id = link.atom_id
WHERE link.skill_id = $1 AND NOT EXISTS (
    SELECT FROM skill_trajectory_links used
    WHERE used.trajectory_id = link.trajectory_id AND used.skill_id = $1 AND (used.spent OR used.drafted_in IS NOT NULL)
)
ORDER BY link.atom_id
LIMIT 1
