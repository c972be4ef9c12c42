SELECT trajectory.conversation_id, atom.start_message AS start, atom.end_message AS end, atom.intent, atom.score,
    link.drafted_in IS NULL AS held_out
FROM skill_trajectory_links link
JOIN atoms atom ON atom.id = link.atom_id
JOIN evolution_trajectories trajectory ON trajectory.id = link.trajectory_id
WHERE link.skill_id = $1
ORDER BY trajectory.id, atom.start_message
LIMIT $2 OFFSET $3
