-- The atoms $1, in that order. The subquery hides their number, so that one plan serves every call.
SELECT trajectory.conversation_id, atom.start_message AS start, atom.end_message AS end, atom.intent, atom.summary,
    atom.tags, atom.category, atom.score, atom.weight, skill.name AS skill, atom.error
FROM unnest((SELECT $1::uuid[])) WITH ORDINALITY AS wanted (id, place)
JOIN atoms atom ON atom.id = wanted.id
JOIN evolution_trajectories trajectory ON trajectory.id = atom.trajectory_id
LEFT JOIN skill_trajectory_links link ON link.atom_id = atom.id
LEFT JOIN user_skills skill ON skill.id = link.skill_id AND skill.deleted_at IS NULL
ORDER BY place
