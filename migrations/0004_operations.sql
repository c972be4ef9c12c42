-- What running unattended needs. The schema `operations` holds what belongs to no one user, and no text of any.

CREATE SCHEMA operations;
CREATE SCHEMA analytics;

CREATE TABLE operations.paused_queues (
    kind text PRIMARY KEY,
    paused_at timestamptz NOT NULL DEFAULT now()
);

-- One key at one service, for one model.
CREATE TABLE operations.accounts (
    account uuid PRIMARY KEY,
    model text NOT NULL,
    -- Whether the overall budget counts it: the operator's own chat model.
    is_budgeted boolean NOT NULL,
    day date NOT NULL,
    tokens_that_day bigint NOT NULL DEFAULT 0,
    -- No call is made before this.
    paused_until timestamptz,
    -- Set while the service turns the key down.
    refused_at timestamptz,
    refusal text
);

-- The sums of `model_calls` over all users, so that the bill takes no longer to read as users are added.
-- What an erased user cost stays in it.
CREATE TABLE operations.spending (
    day date NOT NULL,
    stage text NOT NULL,
    model text NOT NULL,
    calls bigint NOT NULL DEFAULT 1,
    prompt_tokens bigint NOT NULL,
    cached_tokens bigint NOT NULL DEFAULT 0,
    completion_tokens bigint NOT NULL DEFAULT 0,
    cost numeric,
    -- The prompt and completion tokens that `cost` covers.
    priced_tokens bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (day, stage, model)
);

-- The latest tick that has fired. Moving it forward is what makes a tick fire once.
CREATE TABLE operations.schedules (
    name text PRIMARY KEY,
    last_tick timestamptz NOT NULL
);
INSERT INTO operations.schedules VALUES ('night', now());

CREATE TABLE operations.nights (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- Null for a run that was started by hand.
    tick timestamptz UNIQUE,
    phase text NOT NULL DEFAULT 'opening'
        CONSTRAINT known_phase CHECK (phase IN ('opening', 'learning', 'sweeping', 'finished')),
    started_at timestamptz NOT NULL DEFAULT now(),
    -- The end of its window.
    closes_at timestamptz NOT NULL,
    finished_at timestamptz,
    skills_purged integer NOT NULL DEFAULT 0,
    report jsonb
);

-- Hashes of the folders of users whose history was rewritten or erased, for every home to catch up with.
CREATE TABLE operations.scrubs (
    digest uuid PRIMARY KEY,
    scrubbed_at timestamptz NOT NULL,
    -- The private server's own files have been written anew since.
    is_shredded boolean NOT NULL DEFAULT false
);
CREATE INDEX scrubs_by_time ON operations.scrubs (scrubbed_at);

-- Hashes of the conversations of erased users, which keep them from coming back.
CREATE TABLE operations.tombstones (digest uuid PRIMARY KEY);

GRANT USAGE ON SCHEMA operations, analytics TO skillmill_app, skillmill_system, skillmill_analyst;
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA operations TO skillmill_system;
GRANT SELECT ON operations.paused_queues, operations.tombstones TO skillmill_app;

-- A user's jobs of one kind are passed over while a limit or a paused key makes them wait.
CREATE TABLE job_holds (
    user_id uuid NOT NULL REFERENCES user_evolution_config ON DELETE CASCADE,
    kind text NOT NULL,
    until timestamptz NOT NULL,
    cause text NOT NULL,
    PRIMARY KEY (user_id, kind)
);
CALL isolate('job_holds');

-- What a user's library served at the end of a night.
CREATE TABLE library_snapshots (
    user_id uuid NOT NULL REFERENCES user_evolution_config ON DELETE CASCADE,
    number integer NOT NULL,
    -- The version on main, by skill id.
    versions jsonb NOT NULL,
    taken_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, number)
);
CALL isolate('library_snapshots');

-- Lets the analyst read some columns of a user table, for all users. None of them may hold text of a user's.
CREATE PROCEDURE show_figures(user_table regclass, columns text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($sql$
        GRANT SELECT (%2$s) ON %1$s TO skillmill_analyst;
        CREATE POLICY figures ON %1$s FOR SELECT TO skillmill_analyst USING (true);
    $sql$, user_table, columns);
END $$;

GRANT USAGE ON SCHEMA apalis TO skillmill_analyst;
GRANT SELECT (id, tick, phase, started_at, closes_at, finished_at, report) ON operations.nights TO skillmill_analyst;
CALL show_figures('evolution_trajectories', 'user_id, id, status, user_turns, created_at, changed_at, processed_at');
CALL show_figures('user_skills', 'user_id, id, category, state, version, merged_into, deleted_at, idle_since, created_at');
CALL show_figures('skill_versions', 'user_id, skill_id, version, parent, source, withdrawn, created_at');
CALL show_figures('skill_trials', 'user_id, skill_id, version, base_version, replay, canary, verdict, started_at, decided_at');
CALL show_figures('skill_evolution_events', 'user_id, id, skill_id, event_type, version_before, version_after, created_at');
CALL show_figures('skill_uses', 'user_id, skill_id, version, score, used_at');
CALL show_figures('atoms', 'user_id, trajectory_id, small_talk');
CALL show_figures('skill_trajectory_links', 'user_id, skill_id, trajectory_id');
CALL show_figures('model_calls', 'user_id, stage, skill_id, model, prompt_tokens, cached_tokens, completion_tokens, cost, ok, created_at');
CALL show_figures('apalis.jobs', 'job_type, status, attempts, max_attempts, run_at, done_at, metadata');
