SELECT version, base_version, replay, started_at,
    extract(epoch FROM started_at + make_interval(days => $2) - now())::float8 AS seconds_left,
    EXISTS (SELECT FROM skill_uses WHERE skill_id = $1 AND NOT from_folder AND used_at > now() - make_interval(days => $2)) AS in_use
FROM skill_trials
WHERE skill_id = $1 AND verdict IS NULL
