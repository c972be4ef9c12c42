-- What conversation $2 could be given of skill $1.
SELECT (
        SELECT use.version FROM skill_uses use JOIN skill_versions version USING (skill_id, version)
        WHERE use.skill_id = $1 AND use.conversation_id = $2 AND NOT version.withdrawn
        ORDER BY use.used_at LIMIT 1
    ) AS kept,
    EXISTS (SELECT FROM skill_uses WHERE skill_id = $1 AND conversation_id = $2) AS has_used,
    (
        SELECT trial.version FROM skill_trials trial JOIN user_skills skill ON skill.id = trial.skill_id
        WHERE trial.skill_id = $1 AND trial.verdict IS NULL AND skill.state = 'staging'
    ) AS candidate
