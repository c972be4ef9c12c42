-- The atoms that a draft chooses from: all that it has not seen come first, then the latest that it has.
SELECT atom.id, atom.trajectory_id, atom.intent, atom.score, atom.lessons, atom.terms, trajectory.conversation_id,
    link.drafted_in IS NOT NULL AS drafted, link.spent
FROM skill_trajectory_links link
JOIN atoms atom ON atom.id = link.atom_id
JOIN evolution_trajectories trajectory ON trajectory.id = link.trajectory_id
WHERE link.skill_id = $1
ORDER BY drafted, trajectory.started_at DESC, atom.id
LIMIT $2
