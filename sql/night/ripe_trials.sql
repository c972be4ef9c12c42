-- The open trials that time alone may have decided: their $1 days are over, or their skill has fallen out of use.
SELECT user_id, skill_id
FROM skill_trials trial
WHERE verdict IS NULL AND (
    started_at < now() - make_interval(days => $1)
    OR (replay -> 'wins')::integer > 0 AND NOT EXISTS (
        SELECT FROM skill_uses
        WHERE (user_id, skill_id) = (trial.user_id, trial.skill_id) AND NOT from_folder
            AND used_at > now() - make_interval(days => $1)
    )
)
