-- The skills whose open trial assigned a version to trajectory $1.
SELECT use.skill_id
FROM evolution_trajectories trajectory
JOIN skill_uses use USING (conversation_id)
JOIN skill_trials trial ON (trial.skill_id, trial.version) = (use.skill_id, use.trial)
WHERE trajectory.id = $1 AND trial.verdict IS NULL
