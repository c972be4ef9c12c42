-- Every table here belongs to users. Its keys start with user_id, because unique checks and foreign keys
-- ignore row-level security. The policies at the end apply to all of them.

CREATE FUNCTION acting_user() RETURNS uuid LANGUAGE sql STABLE PARALLEL SAFE
    RETURN nullif(current_setting('skillmill.user_id', true), '')::uuid;

CREATE TABLE user_evolution_config (
    user_id uuid PRIMARY KEY,
    -- The caller's own id for the user. It may be any text, and never becomes a path.
    external_id text NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE evolution_trajectories (
    user_id uuid NOT NULL REFERENCES user_evolution_config ON DELETE CASCADE,
    id uuid NOT NULL,
    conversation_id text NOT NULL,
    project text,
    started_at timestamptz NOT NULL,
    status text NOT NULL DEFAULT 'discovered' CONSTRAINT known_status CHECK (
        status IN ('discovered', 'splitting', 'split_done', 'indexed', 'clustering', 'done', 'error', 'filtered')
    ),
    -- Why it was filtered, or why the last attempt failed.
    reason text,
    -- Counts resubmissions, so that a reading of older text is never stored.
    revision integer NOT NULL DEFAULT 0,
    -- The first message that has changed since the last reading. Null when there is nothing to read.
    changed_from integer,
    -- Where the next reading starts.
    read_from integer NOT NULL DEFAULT 0,
    -- The opening that it has in common with an earlier trajectory, which counts only there.
    shared_messages integer NOT NULL DEFAULT 0,
    shares_with uuid,
    message_count integer NOT NULL DEFAULT 0,
    user_turns integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- The user turns that it had when it was last read.
    turns_read integer NOT NULL DEFAULT 0,
    -- When it is to be read. One that is still going on waits until it has been quiet for a while.
    due_at timestamptz NOT NULL DEFAULT now(),
    changed_at timestamptz NOT NULL DEFAULT now(),
    processed_at timestamptz,
    PRIMARY KEY (user_id, id),
    UNIQUE (user_id, conversation_id)
);
CREATE INDEX trajectories_in_progress ON evolution_trajectories (user_id, status) WHERE processed_at IS NULL;
CREATE INDEX trajectories_sharing ON evolution_trajectories (user_id, shares_with) WHERE shares_with IS NOT NULL;

CREATE TABLE trajectory_messages (
    user_id uuid NOT NULL,
    trajectory_id uuid NOT NULL,
    position integer NOT NULL,
    -- A hash of this message and all before it.
    chain uuid NOT NULL,
    message jsonb NOT NULL,
    PRIMARY KEY (user_id, trajectory_id, position),
    FOREIGN KEY (user_id, trajectory_id) REFERENCES evolution_trajectories ON DELETE CASCADE
);
CREATE INDEX messages_by_chain ON trajectory_messages (user_id, chain, trajectory_id);

-- Hashes of the ids and the text of forgotten conversations, which keep them from coming back.
CREATE TABLE tombstones (
    user_id uuid NOT NULL REFERENCES user_evolution_config ON DELETE CASCADE,
    digest uuid NOT NULL,
    PRIMARY KEY (user_id, digest)
);

CREATE TABLE atoms (
    user_id uuid NOT NULL,
    id uuid NOT NULL,
    trajectory_id uuid NOT NULL,
    start_message integer NOT NULL,
    end_message integer NOT NULL CONSTRAINT has_messages CHECK (end_message > start_message),
    intent text NOT NULL,
    summary text NOT NULL,
    tags text[] NOT NULL,
    category text NOT NULL,
    score smallint NOT NULL CONSTRAINT score_in_range CHECK (score BETWEEN 1 AND 10),
    weight smallint NOT NULL CONSTRAINT weight_in_range CHECK (weight BETWEEN 1 AND 10),
    small_talk boolean NOT NULL,
    lessons jsonb NOT NULL,
    passages jsonb NOT NULL,
    terms jsonb NOT NULL,
    -- For search. Unlike terms, these include names.
    keywords text[] NOT NULL,
    -- Hashes of its user turns, by which a recall is matched to it.
    turns uuid[] NOT NULL,
    -- A deferred atom has a job of its own, and does not hold up its trajectory.
    state text NOT NULL DEFAULT 'read'
        CONSTRAINT known_state CHECK (state IN ('read', 'indexed', 'deferred', 'routed', 'failed')),
    error text,
    -- The model and dimension of both vectors. Vectors are compared only within one space.
    space text,
    embedding vector,
    request_embedding vector,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, id),
    UNIQUE (user_id, trajectory_id, start_message),
    FOREIGN KEY (user_id, trajectory_id) REFERENCES evolution_trajectories ON DELETE CASCADE
);
CREATE INDEX atoms_in_progress ON atoms (user_id, state, id) WHERE state <> 'routed';
CREATE INDEX atoms_by_space ON atoms (user_id, space);

-- What search scans in place of the atoms, whose rows are thirty times as wide.
CREATE TABLE atom_sketches (
    user_id uuid NOT NULL,
    atom_id uuid NOT NULL,
    space text NOT NULL,
    -- The sign of each number in the two vectors.
    signs bit varying NOT NULL,
    request_signs bit varying NOT NULL,
    -- A Bloom filter of the keywords, and how many of its bits are set.
    words bit(2048) NOT NULL,
    word_weight integer NOT NULL,
    PRIMARY KEY (user_id, atom_id),
    FOREIGN KEY (user_id, atom_id) REFERENCES atoms ON DELETE CASCADE
);

CREATE UNLOGGED TABLE embedding_cache (
    user_id uuid NOT NULL REFERENCES user_evolution_config ON DELETE CASCADE,
    -- A hash of the space and the text.
    digest uuid NOT NULL,
    embedding vector NOT NULL,
    PRIMARY KEY (user_id, digest)
);

CREATE TABLE user_skills (
    user_id uuid NOT NULL REFERENCES user_evolution_config ON DELETE CASCADE,
    id uuid NOT NULL,
    name text NOT NULL,
    description text NOT NULL DEFAULT '',
    category text NOT NULL DEFAULT '',
    tags text[] NOT NULL DEFAULT '{}',
    -- Set while all its atoms come from one project.
    project text,
    state text NOT NULL DEFAULT 'baby' CONSTRAINT known_state CHECK (state IN ('baby', 'main', 'staging', 'frozen')),
    -- The version on main.
    version integer CONSTRAINT only_babies_have_no_main CHECK ((version IS NULL) = (state = 'baby')),
    edited boolean NOT NULL DEFAULT false,
    -- The user has undone its merge.
    stays_apart boolean NOT NULL DEFAULT false,
    -- For an imported skill, the files as they were last imported.
    upstream jsonb,
    -- A merged skill keeps its history, and is no longer listed or served.
    merged_into uuid,
    -- A deleted skill still takes in atoms, so that they do not grow into it again.
    deleted_at timestamptz,
    -- When the night found that no conversation had used it for 30 days.
    idle_since timestamptz,
    -- The direction of its atoms, for routing.
    space text,
    embedding vector,
    -- What requests are compared with.
    recall_space text,
    recall_embedding vector,
    keywords jsonb NOT NULL DEFAULT '{}',
    examples integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, id),
    UNIQUE (user_id, name)
);

CREATE TABLE skill_versions (
    user_id uuid NOT NULL,
    skill_id uuid NOT NULL,
    version integer NOT NULL,
    parent integer CONSTRAINT parent_is_older CHECK (parent < version),
    source text NOT NULL,
    -- Text by path.
    files jsonb NOT NULL,
    message text NOT NULL,
    -- It was turned down, rolled back or lost its evidence, so conversations that had it move on.
    withdrawn boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, skill_id, version),
    FOREIGN KEY (user_id, skill_id) REFERENCES user_skills ON DELETE CASCADE
);

CREATE TABLE skill_trajectory_links (
    user_id uuid NOT NULL,
    atom_id uuid NOT NULL,
    skill_id uuid NOT NULL,
    trajectory_id uuid NOT NULL,
    -- It came after the last draft, so its weight counts toward the next.
    fresh boolean NOT NULL DEFAULT true,
    -- The version whose draft first saw it. Until then it is held out.
    drafted_in integer,
    -- It cannot test a candidate any more, so the next draft may have it.
    spent boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, atom_id),
    FOREIGN KEY (user_id, atom_id) REFERENCES atoms ON DELETE CASCADE,
    FOREIGN KEY (user_id, skill_id) REFERENCES user_skills ON DELETE CASCADE
);
CREATE INDEX links_by_skill ON skill_trajectory_links (user_id, skill_id, atom_id);
CREATE INDEX links_by_trajectory ON skill_trajectory_links (user_id, trajectory_id);

CREATE TABLE skill_rules (
    user_id uuid NOT NULL,
    id uuid NOT NULL,
    skill_id uuid NOT NULL,
    kind text NOT NULL CONSTRAINT known_kind CHECK (kind IN ('description', 'trigger', 'step', 'pitfall', 'preference')),
    text text NOT NULL,
    attachment text,
    removed boolean NOT NULL DEFAULT false,
    PRIMARY KEY (user_id, id),
    FOREIGN KEY (user_id, skill_id) REFERENCES user_skills ON DELETE CASCADE
);
CREATE UNIQUE INDEX rules_by_text ON skill_rules (user_id, skill_id, kind, md5(text));

CREATE TABLE rule_evidence (
    user_id uuid NOT NULL,
    rule_id uuid NOT NULL,
    trajectory_id uuid NOT NULL,
    position integer NOT NULL,
    -- Null once withdrawn. The row stays, so that forgetting can still find the rule in old versions.
    atom_id uuid,
    quote text NOT NULL,
    PRIMARY KEY (user_id, rule_id, trajectory_id, position),
    FOREIGN KEY (user_id, rule_id) REFERENCES skill_rules ON DELETE CASCADE,
    FOREIGN KEY (user_id, trajectory_id) REFERENCES evolution_trajectories ON DELETE CASCADE,
    FOREIGN KEY (user_id, atom_id) REFERENCES atoms ON DELETE SET NULL (atom_id)
);
CREATE INDEX evidence_by_trajectory ON rule_evidence (user_id, trajectory_id);
CREATE INDEX evidence_by_atom ON rule_evidence (user_id, atom_id);

CREATE TABLE skill_trials (
    user_id uuid NOT NULL,
    skill_id uuid NOT NULL,
    version integer NOT NULL,
    -- Null for a first draft, which is compared with having no skill.
    base_version integer,
    replay jsonb NOT NULL DEFAULT '{"wins": 0, "losses": 0, "ties": 0}',
    canary jsonb,
    verdict text CONSTRAINT known_verdict CHECK (verdict IN ('promoted', 'rejected', 'discarded')),
    explanation text,
    started_at timestamptz NOT NULL DEFAULT now(),
    decided_at timestamptz,
    PRIMARY KEY (user_id, skill_id, version),
    FOREIGN KEY (user_id, skill_id, version) REFERENCES skill_versions ON DELETE CASCADE
);
CREATE UNIQUE INDEX one_open_trial ON skill_trials (user_id, skill_id) WHERE verdict IS NULL;

CREATE TABLE skill_uses (
    user_id uuid NOT NULL,
    skill_id uuid NOT NULL,
    conversation_id text NOT NULL,
    version integer NOT NULL,
    -- The candidate whose trial chose this version at random.
    trial integer,
    -- An agent loaded it from a folder, where no trial can reach.
    from_folder boolean NOT NULL DEFAULT false,
    -- Hashes of the requests that it was recalled for.
    requests uuid[] NOT NULL,
    -- The atom that it was used for and its score, once the conversation has been read.
    atom_id uuid,
    score smallint,
    used_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, skill_id, conversation_id, version),
    FOREIGN KEY (user_id, skill_id) REFERENCES user_skills ON DELETE CASCADE
);
CREATE INDEX uses_by_conversation ON skill_uses (user_id, conversation_id);

-- When each version was put into a folder, which tells the version that an agent loaded from there.
CREATE TABLE skill_installs (
    user_id uuid NOT NULL,
    skill_id uuid NOT NULL,
    version integer NOT NULL,
    installed_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, skill_id, version),
    FOREIGN KEY (user_id, skill_id, version) REFERENCES skill_versions ON DELETE CASCADE
);

CREATE TABLE skill_evolution_events (
    user_id uuid NOT NULL,
    id bigint GENERATED ALWAYS AS IDENTITY,
    skill_id uuid NOT NULL,
    event_type text NOT NULL,
    -- Quotes no conversation, so it needs no scrubbing.
    description text NOT NULL,
    version_before integer,
    version_after integer,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, id),
    FOREIGN KEY (user_id, skill_id) REFERENCES user_skills ON DELETE CASCADE
);
CREATE INDEX events_by_skill ON skill_evolution_events (user_id, skill_id);

CREATE TABLE model_calls (
    user_id uuid NOT NULL REFERENCES user_evolution_config ON DELETE CASCADE,
    id bigint GENERATED ALWAYS AS IDENTITY,
    stage text NOT NULL,
    -- The skill that it drafted or tested, which may be gone by now.
    skill_id uuid,
    -- A hash of the service, the model and the key.
    account uuid NOT NULL,
    is_chat boolean NOT NULL,
    model text NOT NULL,
    -- An estimate until the call ends. Cached tokens are part of it.
    prompt_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL DEFAULT 0,
    completion_tokens bigint NOT NULL DEFAULT 0,
    -- What the reply may still add.
    reserved_tokens bigint NOT NULL,
    -- At the prices of its day. Null without any.
    cost numeric,
    ok boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- While the call runs, its process keeps this a little ahead. So the calls of a dead process end by themselves.
    ended_at timestamptz NOT NULL,
    PRIMARY KEY (user_id, id)
);
CREATE INDEX calls_by_account ON model_calls (account, ended_at);
CREATE INDEX calls_by_day ON model_calls (user_id, created_at);

-- Gives a user table its policies. Later migrations call it for theirs.
CREATE PROCEDURE isolate(user_table regclass) LANGUAGE plpgsql AS $$
DECLARE content name;
BEGIN
    -- The planner's samples would be slow to take, and would hold a user's text after it is erased.
    FOR content IN
        SELECT attname FROM pg_attribute
        WHERE attrelid = user_table AND attnum > 0 AND attlen = -1 AND attname NOT IN ('state', 'status', 'space', 'verdict')
    LOOP
        EXECUTE format('ALTER TABLE %s ALTER %I SET STATISTICS 0', user_table, content);
    END LOOP;
    EXECUTE format($sql$
        ALTER TABLE %1$s ALTER user_id SET DEFAULT acting_user(), ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        -- As a subquery, the user is worked out once for a statement, and not for each row that a scan reads.
        CREATE POLICY one_user ON %1$s TO skillmill_app USING (user_id = (SELECT acting_user()));
        CREATE POLICY all_users ON %1$s TO skillmill_system USING (true);
        GRANT SELECT, INSERT, UPDATE, DELETE ON %1$s TO skillmill_app, skillmill_system;
    $sql$, user_table);
END $$;

CALL isolate('user_evolution_config');
CALL isolate('evolution_trajectories');
CALL isolate('trajectory_messages');
CALL isolate('tombstones');
CALL isolate('atoms');
CALL isolate('atom_sketches');
CALL isolate('embedding_cache');
CALL isolate('user_skills');
CALL isolate('skill_versions');
CALL isolate('skill_trajectory_links');
CALL isolate('skill_rules');
CALL isolate('rule_evidence');
CALL isolate('skill_trials');
CALL isolate('skill_uses');
CALL isolate('skill_installs');
CALL isolate('skill_evolution_events');
CALL isolate('model_calls');
