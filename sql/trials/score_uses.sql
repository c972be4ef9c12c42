-- Scores the uses of skills in the trajectories $1, and gives the skills whose open trial chose such a use.
-- A use gets the score of the atom that holds a request for which the skill was recalled. If the caller recalled with
-- other words than the user's, it is that of the conversation's atom for this skill, provided there is only one.
WITH scored AS (
    UPDATE skill_uses use
    SET (atom_id, score) = (
        SELECT own.id, own.score
        FROM atoms own
        WHERE own.trajectory_id = trajectory.id AND NOT own.small_talk AND (
            own.turns && use.requests
            OR NOT EXISTS (SELECT FROM atoms WHERE trajectory_id = trajectory.id AND turns && use.requests)
                AND ARRAY[own.id] = ARRAY(
                    SELECT link.atom_id FROM skill_trajectory_links link
                    WHERE link.trajectory_id = trajectory.id AND link.skill_id = use.skill_id
                )
        )
        ORDER BY own.start_message
        LIMIT 1
    )
    FROM evolution_trajectories trajectory
    WHERE trajectory.id = ANY($1) AND trajectory.conversation_id = use.conversation_id
    RETURNING use.skill_id, use.trial
)
SELECT DISTINCT scored.skill_id
FROM scored
JOIN skill_trials trial ON (trial.skill_id, trial.version) = (scored.skill_id, scored.trial)
WHERE trial.verdict IS NULL
