-- What a platform adds: tokens, users' own model keys and ratings.

CREATE TABLE api_tokens (
    id uuid PRIMARY KEY,
    -- SHA-256 of the token, which is random enough to need no slow hash.
    digest bytea NOT NULL UNIQUE,
    role text NOT NULL CONSTRAINT known_role CHECK (role IN ('user', 'service', 'admin')),
    user_id uuid REFERENCES user_evolution_config ON DELETE CASCADE
        CONSTRAINT only_user_tokens_have_a_user CHECK ((user_id IS NOT NULL) = (role = 'user')),
    label text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);
-- A token is looked up before anyone is known, so only the system role sees these.
ALTER TABLE api_tokens ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY all_users ON api_tokens TO skillmill_system USING (true);
GRANT SELECT, INSERT, UPDATE, DELETE ON api_tokens TO skillmill_system;

CREATE TABLE model_keys (
    user_id uuid PRIMARY KEY REFERENCES user_evolution_config ON DELETE CASCADE,
    provider text NOT NULL,
    sealed_key bytea NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now()
);
CALL isolate('model_keys');

-- Apart from the messages, so that a resubmission keeps them and a rating may come before its conversation.
CREATE TABLE turn_ratings (
    user_id uuid NOT NULL REFERENCES user_evolution_config ON DELETE CASCADE,
    conversation_id text NOT NULL,
    position integer NOT NULL,
    rating smallint NOT NULL CONSTRAINT rating_in_range CHECK (rating BETWEEN 1 AND 10),
    PRIMARY KEY (user_id, conversation_id, position)
);
CALL isolate('turn_ratings');

CREATE TABLE told_secrets (
    user_id uuid NOT NULL,
    conversation_id text NOT NULL,
    -- Encrypted hashes of the passwords in a conversation that comes turn by turn.
    sealed_traces bytea NOT NULL,
    PRIMARY KEY (user_id, conversation_id),
    FOREIGN KEY (user_id, conversation_id) REFERENCES evolution_trajectories (user_id, conversation_id) ON DELETE CASCADE
);
CALL isolate('told_secrets');

-- What a skill is about, in one bit for each dimension of its vector, where no atoms may be there to say so: for one
-- that was deleted, or restored from its repository. It outlives the skill's conversations.
CREATE TABLE skill_subjects (
    user_id uuid NOT NULL REFERENCES user_evolution_config ON DELETE CASCADE,
    skill_id uuid NOT NULL,
    space text NOT NULL,
    signs bit varying NOT NULL,
    PRIMARY KEY (user_id, skill_id)
);
CALL isolate('skill_subjects');
