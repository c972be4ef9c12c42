-- The release gate's suites, results and rulings for stored skills.

CREATE TABLE eval_suites (
    user_id uuid NOT NULL,
    skill_id uuid NOT NULL,
    produces_documents boolean,
    PRIMARY KEY (user_id, skill_id),
    FOREIGN KEY (user_id, skill_id) REFERENCES user_skills ON DELETE CASCADE
);
CALL isolate('eval_suites');

CREATE TABLE eval_cases (
    user_id uuid NOT NULL,
    skill_id uuid NOT NULL,
    id text NOT NULL,
    position integer NOT NULL,
    body jsonb NOT NULL,
    -- The conversation that it draws on, and goes with.
    trajectory_id uuid,
    -- A model wrote it from the skill's text, so it may repeat any of the skill's rules.
    generated boolean NOT NULL,
    PRIMARY KEY (user_id, skill_id, id),
    FOREIGN KEY (user_id, skill_id) REFERENCES eval_suites ON DELETE CASCADE,
    FOREIGN KEY (user_id, trajectory_id) REFERENCES evolution_trajectories ON DELETE CASCADE
);
CREATE INDEX cases_by_trajectory ON eval_cases (user_id, trajectory_id) WHERE trajectory_id IS NOT NULL;
CALL isolate('eval_cases');

-- The latest results of each version.
CREATE TABLE eval_results (
    user_id uuid NOT NULL,
    skill_id uuid NOT NULL,
    version integer NOT NULL,
    -- With the cases and every output.
    results jsonb NOT NULL,
    -- The numbers of each arm, by its name, and no text.
    arms jsonb NOT NULL,
    coverage double precision,
    ran_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, skill_id, version),
    FOREIGN KEY (user_id, skill_id, version) REFERENCES skill_versions ON DELETE CASCADE
);
CALL isolate('eval_results');
CALL show_figures('eval_results', 'user_id, skill_id, version, arms, coverage, ran_at');

-- The gate's latest ruling on each version.
CREATE TABLE gate_rulings (
    user_id uuid NOT NULL,
    skill_id uuid NOT NULL,
    version integer NOT NULL,
    status text NOT NULL CONSTRAINT known_status CHECK (status IN ('blocked', 'provisional', 'certified')),
    ruled_at timestamptz NOT NULL DEFAULT now(),
    -- When it was last packaged.
    released_at timestamptz,
    PRIMARY KEY (user_id, skill_id, version),
    FOREIGN KEY (user_id, skill_id, version) REFERENCES skill_versions ON DELETE CASCADE
);
CALL isolate('gate_rulings');
CALL show_figures('gate_rulings', 'user_id, skill_id, version, status, ruled_at, released_at');

CREATE TABLE accepted_findings (
    user_id uuid NOT NULL,
    skill_id uuid NOT NULL,
    id text NOT NULL,
    rule text NOT NULL,
    file text NOT NULL,
    reason text NOT NULL,
    PRIMARY KEY (user_id, skill_id, id),
    FOREIGN KEY (user_id, skill_id) REFERENCES user_skills ON DELETE CASCADE
);
CALL isolate('accepted_findings');

-- The latest order to generate, and the latest to run, for each skill. Its job carries the id.
CREATE TABLE eval_orders (
    user_id uuid NOT NULL,
    skill_id uuid NOT NULL,
    kind text NOT NULL CONSTRAINT known_kind CHECK (kind IN ('generate', 'run')),
    id uuid NOT NULL,
    version integer NOT NULL,
    options jsonb NOT NULL,
    state text NOT NULL DEFAULT 'open' CONSTRAINT known_state CHECK (state IN ('open', 'done', 'failed')),
    error text,
    tokens bigint NOT NULL DEFAULT 0,
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, skill_id, kind),
    UNIQUE (user_id, id),
    FOREIGN KEY (user_id, skill_id, version) REFERENCES skill_versions ON DELETE CASCADE
);
CALL isolate('eval_orders');
