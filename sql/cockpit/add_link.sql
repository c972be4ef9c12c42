-- Stores a link for $5 minutes, and clears some of what has expired, so that the table stays small.
WITH cleared AS (
    DELETE FROM cockpit_sessions WHERE (user_id, digest) IN (
        SELECT user_id, digest FROM cockpit_sessions WHERE expires_at < now() LIMIT 100 FOR UPDATE SKIP LOCKED
    )
)
INSERT INTO cockpit_sessions (user_id, digest, is_admin, token_id, expires_at)
VALUES ($1, $2, $3, $4, now() + make_interval(mins => $5))
RETURNING expires_at
