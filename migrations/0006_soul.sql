-- How each user likes to work. Each typed row has a twin in agent_memories, and goes with it.

ALTER TABLE user_evolution_config ADD observes_by_itself boolean NOT NULL DEFAULT true;
-- The revision that was last looked at for a facet.
ALTER TABLE evolution_trajectories ADD observed_revision integer;
CREATE INDEX trajectories_unobserved ON evolution_trajectories (user_id) WHERE observed_revision IS DISTINCT FROM revision;

CREATE TABLE agent_memories (
    user_id uuid NOT NULL REFERENCES user_evolution_config ON DELETE CASCADE,
    id bigint GENERATED ALWAYS AS IDENTITY,
    memory_type text NOT NULL,
    category text NOT NULL,
    tags text[] NOT NULL,
    title text NOT NULL,
    content text NOT NULL,
    metadata jsonb NOT NULL,
    agent_id text,
    session_id text,
    importance numeric NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, id)
);

CREATE TABLE insight_facets (
    user_id uuid NOT NULL,
    memory_id bigint NOT NULL,
    session_id text NOT NULL,
    facet_yaml text NOT NULL,
    session_type text,
    outcome text,
    underlying_goal text,
    brief_summary text,
    user_signals jsonb NOT NULL,
    agent_performance jsonb NOT NULL,
    proposed_adjustments jsonb NOT NULL,
    -- The time that it counts at: that of the call, or for history that of the conversation.
    observed_at timestamptz NOT NULL DEFAULT now(),
    -- Its adjustments have reached the buffers.
    applied boolean NOT NULL DEFAULT false,
    PRIMARY KEY (user_id, memory_id),
    CONSTRAINT one_facet_for_a_conversation UNIQUE (user_id, session_id),
    FOREIGN KEY (user_id, memory_id) REFERENCES agent_memories ON DELETE CASCADE
);

CREATE TABLE soul_states (
    user_id uuid PRIMARY KEY,
    memory_id bigint NOT NULL,
    state_yaml text NOT NULL,
    personality jsonb NOT NULL,
    emotion jsonb NOT NULL,
    buffers jsonb NOT NULL,
    synthesis jsonb NOT NULL,
    thresholds jsonb NOT NULL,
    rate_limits jsonb NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT values_are_from_0_to_1
        CHECK (NOT jsonb_path_exists(personality || emotion, '$.* ? (@.type() != "number" || @ < 0 || @ > 1)')),
    FOREIGN KEY (user_id, memory_id) REFERENCES agent_memories ON DELETE CASCADE
);

-- Neither a move nor a snapshot quotes a conversation. They name facets, so forgetting has nothing to scrub in them.
CREATE TABLE soul_moves (
    user_id uuid NOT NULL REFERENCES user_evolution_config ON DELETE CASCADE,
    id bigint GENERATED ALWAYS AS IDENTITY,
    dimension text NOT NULL,
    old_value float8 NOT NULL,
    new_value float8 NOT NULL,
    reason text NOT NULL,
    facets bigint[] NOT NULL,
    moved_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, id)
);

CREATE TABLE evolution_snapshots (
    user_id uuid NOT NULL,
    memory_id bigint NOT NULL,
    target text NOT NULL CONSTRAINT known_target CHECK (target IN ('soul', 'recipe')),
    number integer NOT NULL,
    version_tag text NOT NULL,
    trigger text NOT NULL,
    changes jsonb NOT NULL,
    snapshot_data text NOT NULL,
    snapshot_yaml text NOT NULL,
    rollback_from text,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (user_id, target, number),
    FOREIGN KEY (user_id, memory_id) REFERENCES agent_memories ON DELETE CASCADE
);

CALL isolate('agent_memories');
CALL isolate('insight_facets');
CALL isolate('soul_states');
CALL isolate('soul_moves');
CALL isolate('evolution_snapshots');
CALL show_figures('soul_moves', 'user_id, id, dimension, old_value, new_value, moved_at');
