-- One score for each conversation that the trial of version $2 of skill $1 assigned, in the order of reading.
-- It is the score of the atom that holds a request for which the skill was recalled. If the caller recalled with
-- other words than the user's, it is that of the conversation's atom for this skill, provided there is only one.
SELECT use.version = $2, atom.score
FROM skill_uses use
JOIN evolution_trajectories trajectory USING (conversation_id),
    LATERAL (
        SELECT own.id, own.score
        FROM atoms own
        WHERE own.trajectory_id = trajectory.id AND NOT own.small_talk AND (
            own.turns && use.requests
            OR NOT EXISTS (SELECT FROM atoms WHERE trajectory_id = trajectory.id AND turns && use.requests)
                AND ARRAY[own.id] = ARRAY(
                    SELECT atom_id FROM skill_trajectory_links WHERE trajectory_id = trajectory.id AND skill_id = $1
                )
        )
        ORDER BY own.start_message
        LIMIT 1
    ) atom
WHERE use.skill_id = $1 AND use.trial = $2
ORDER BY atom.id
