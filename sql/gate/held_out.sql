-- Up to $2 atoms of skill $1, newest first, each from another conversation that the skill has taken nothing from.
SELECT DISTINCT ON (trajectory.id) trajectory.id, conversation_id, start_message, end_message
FROM skill_trajectory_links link
JOIN atoms atom ON atom.id = link.atom_id
JOIN evolution_trajectories trajectory ON trajectory.id = link.trajectory_id
WHERE link.skill_id = $1
    AND NOT EXISTS (
        SELECT FROM skill_trajectory_links used
        WHERE used.trajectory_id = trajectory.id AND used.skill_id = $1 AND used.drafted_in IS NOT NULL
    )
    AND NOT EXISTS (
        SELECT FROM rule_evidence JOIN skill_rules rule ON rule.id = rule_id
        WHERE trajectory_id = trajectory.id AND rule.skill_id = $1
    )
ORDER BY trajectory.id DESC, start_message
LIMIT $2
