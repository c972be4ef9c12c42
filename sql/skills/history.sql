SELECT version.version, version.parent, version.source, version.files, version.message, version.created_at,
    trial.verdict, trial.explanation, trial.replay, trial.canary,
    trial.version IS NOT NULL AND trial.verdict IS NULL AS on_trial
FROM skill_versions version
LEFT JOIN skill_trials trial USING (skill_id, version)
WHERE skill_id = $1
ORDER BY version.version
