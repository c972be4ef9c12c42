-- What the cockpit remembers: who is signed in, and which skills a user has seen.

ALTER TABLE user_evolution_config ADD tree_seen_at timestamptz;

-- A row starts as a sign-in link. Using the link gives it a new secret, which is the browser's cookie.
CREATE TABLE cockpit_sessions (
    user_id uuid NOT NULL REFERENCES user_evolution_config ON DELETE CASCADE,
    -- SHA-256 of the secret.
    digest bytea NOT NULL,
    is_link boolean NOT NULL DEFAULT true,
    is_admin boolean NOT NULL,
    -- The token that asked for the link, and whose revocation ends the session. Null for the local operator.
    token_id uuid,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (user_id, digest)
);
CREATE INDEX sessions_by_digest ON cockpit_sessions (digest);
CREATE INDEX sessions_by_expiry ON cockpit_sessions (expires_at);
CALL isolate('cockpit_sessions');
