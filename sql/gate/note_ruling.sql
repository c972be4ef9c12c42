-- $4 says that the version was packaged.
INSERT INTO gate_rulings AS earlier (skill_id, version, status, released_at) VALUES ($1, $2, $3, CASE WHEN $4 THEN now() END)
ON CONFLICT (user_id, skill_id, version) DO UPDATE
SET status = $3, ruled_at = now(), released_at = coalesce(excluded.released_at, earlier.released_at)
