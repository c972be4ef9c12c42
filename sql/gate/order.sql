-- Takes the place of the last order of its kind, unless that one is open and was heard of within $6 seconds.
INSERT INTO eval_orders AS earlier (skill_id, kind, id, version, options) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (user_id, skill_id, kind) DO UPDATE
SET id = $3, version = $4, options = $5, state = 'open', error = NULL, tokens = 0, updated_at = now()
WHERE earlier.state <> 'open' OR earlier.updated_at < now() - make_interval(secs => $6)
