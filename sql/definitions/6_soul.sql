-- The soul's SQL interface. Every function runs with its caller's rights, so row-level security applies.

CREATE OR REPLACE FUNCTION soul_owner("user" text) RETURNS uuid LANGUAGE plpgsql STABLE AS $$
DECLARE owner uuid := (SELECT user_id FROM user_evolution_config WHERE external_id = "user");
BEGIN
    IF owner IS NULL THEN RAISE 'there is no such user, or this connection may not act for them'; END IF;
    RETURN owner;
END $$;

-- The lock that the engine takes as `Lock::Soul`.
CREATE OR REPLACE FUNCTION lock_soul(owner uuid) RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(2, hashtext($1::text))
$$;

-- It belongs to the user named in a tag `user:ID`, or else to the one that the connection acts for.
CREATE OR REPLACE FUNCTION store_memory(
    type text, category text, tags text[], title text, content text,
    metadata jsonb DEFAULT NULL, agent_id text DEFAULT NULL, session_id text DEFAULT NULL, importance numeric DEFAULT NULL
) RETURNS bigint LANGUAGE sql AS $$
    INSERT INTO agent_memories (user_id, memory_type, category, tags, title, content, metadata, agent_id, session_id, importance)
    VALUES (
        coalesce((SELECT soul_owner(substr(tag, 6)) FROM unnest($3) tag WHERE tag LIKE 'user:%' LIMIT 1), acting_user()),
        $1, $2, coalesce($3, '{}'), $4, $5, coalesce($6, '{}'), $7, $8, coalesce($9, 5)
    )
    RETURNING id
$$;

-- Each word of the query has to be the category or a tag, or occur in the title or the content.
CREATE OR REPLACE FUNCTION search_memories(
    query text, types text[] DEFAULT NULL, categories text[] DEFAULT NULL, tags text[] DEFAULT NULL,
    agent_id text DEFAULT NULL, min_importance numeric DEFAULT NULL, "limit" integer DEFAULT 10
) RETURNS SETOF agent_memories LANGUAGE sql STABLE AS $$
    SELECT * FROM agent_memories memory
    WHERE (memory_type = ANY($2) AND category = ANY($3) AND memory.tags @> $4 AND importance >= $6) IS NOT FALSE
        AND ($5 IS NULL OR memory.agent_id = $5)
        AND NOT EXISTS (
            SELECT FROM regexp_split_to_table($1, '\s+') word
            WHERE NOT (word = category OR word = ANY(memory.tags) OR strpos(lower(title || ' ' || content), lower(word)) > 0)
        )
    ORDER BY importance DESC, id DESC
    LIMIT $7
$$;

CREATE OR REPLACE FUNCTION insert_insight_facet(
    "user" text, session_id text, yaml text, session_type text DEFAULT NULL, outcome text DEFAULT NULL,
    goal text DEFAULT NULL, summary text DEFAULT NULL, signals jsonb DEFAULT NULL, performance jsonb DEFAULT NULL,
    adjustments jsonb DEFAULT NULL, agent_id text DEFAULT NULL
) RETURNS bigint LANGUAGE sql AS $$
    INSERT INTO insight_facets (user_id, memory_id, session_id, facet_yaml, session_type, outcome, underlying_goal,
        brief_summary, user_signals, agent_performance, proposed_adjustments)
    VALUES (
        soul_owner($1),
        store_memory('episodic', 'insight-facet', ARRAY['session:' || $2, 'user:' || $1], 'Session Facet: ' || coalesce($7, $2),
            $3, jsonb_build_object('session_type', $4, 'outcome', $5), $11, $2, 5),
        $2, $3, $4, $5, $6, $7, coalesce($8, '{}'), coalesce($9, '{}'), coalesce($10, '[]')
    )
    RETURNING memory_id
$$;

-- A part that is left out stays as it is.
CREATE OR REPLACE FUNCTION upsert_soul_state(
    "user" text, yaml text, personality jsonb DEFAULT NULL, emotion jsonb DEFAULT NULL, buffers jsonb DEFAULT NULL,
    synthesis jsonb DEFAULT NULL, thresholds jsonb DEFAULT NULL, rate_limits jsonb DEFAULT NULL, agent_id text DEFAULT NULL
) RETURNS bigint LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    owner uuid := soul_owner($1);
    memory bigint;
BEGIN
    PERFORM lock_soul(owner);
    UPDATE agent_memories SET content = $2, agent_id = coalesce($9, agent_id)
    WHERE user_id = owner AND id = (SELECT memory_id FROM soul_states WHERE user_id = owner)
    RETURNING id INTO memory;
    IF memory IS NULL THEN
        memory := store_memory('semantic', 'soul-state', ARRAY['user:' || $1, 'matrix'], 'Soul State: ' || $1, $2, NULL, $9, NULL, 9);
    END IF;
    INSERT INTO soul_states AS stored (user_id, memory_id, state_yaml, personality, emotion, buffers, synthesis, thresholds, rate_limits)
    VALUES (owner, memory, $2, coalesce($3, '{}'), coalesce($4, '{}'), coalesce($5, '{}'), coalesce($6, '{}'), coalesce($7, '{}'), coalesce($8, '{}'))
    ON CONFLICT (user_id) DO UPDATE
    SET state_yaml = $2, personality = coalesce($3, stored.personality), emotion = coalesce($4, stored.emotion),
        buffers = coalesce($5, stored.buffers), synthesis = coalesce($6, stored.synthesis),
        thresholds = coalesce($7, stored.thresholds), rate_limits = coalesce($8, stored.rate_limits), updated_at = now();
    RETURN memory;
END $$;

CREATE OR REPLACE FUNCTION get_soul_state("user" text) RETURNS SETOF soul_states LANGUAGE sql STABLE AS $$
    SELECT state.* FROM soul_states state JOIN user_evolution_config USING (user_id) WHERE external_id = $1
$$;

CREATE OR REPLACE FUNCTION get_recent_facets("user" text, "limit" integer DEFAULT 50) RETURNS SETOF insight_facets
LANGUAGE sql STABLE AS $$
    SELECT facet.* FROM insight_facets facet JOIN user_evolution_config USING (user_id) WHERE external_id = $1
    ORDER BY observed_at DESC, memory_id DESC
    LIMIT $2
$$;

-- It holds the lock until the transaction ends, so the tag is still the next one when it is used.
CREATE OR REPLACE FUNCTION next_version_tag("user" text, target text) RETURNS text LANGUAGE sql AS $$
    SELECT lock_soul(soul_owner($1));
    SELECT format('v%s_%s_%s', coalesce(max(number), 0) + 1, $2, to_char(now() AT TIME ZONE 'UTC', 'YYYYMMDD'))
    FROM evolution_snapshots WHERE user_id = soul_owner($1) AND target = $2
$$;

-- The tag has to carry the next number, so that there are no gaps. Null stands for that tag.
CREATE OR REPLACE FUNCTION insert_evolution_snapshot(
    "user" text, version_tag text, target text, trigger text, changes jsonb DEFAULT NULL, snapshot_data text DEFAULT NULL,
    yaml text DEFAULT NULL, rollback_from text DEFAULT NULL, agent_id text DEFAULT NULL
) RETURNS bigint LANGUAGE plpgsql AS $$
#variable_conflict use_column
DECLARE
    next text := next_version_tag($1, $3);
    tag text := coalesce($2, next);
    memory bigint;
BEGIN
    IF left(tag, -8) <> left(next, -8) OR tag !~ '_[0-9]{8}$' THEN RAISE 'the next version tag is %', next; END IF;
    memory := store_memory('episodic', 'evolution-snapshot', ARRAY['user:' || $1, 'target:' || $3, 'version:' || tag],
        'Evolution Snapshot: ' || tag, coalesce($7, $6, ''), jsonb_build_object('trigger', $4), $9, NULL, 7);
    INSERT INTO evolution_snapshots (user_id, memory_id, target, number, version_tag, trigger, changes, snapshot_data, snapshot_yaml, rollback_from)
    VALUES (soul_owner($1), memory, $3, substring(tag FROM '[0-9]+')::integer, tag, $4, coalesce($5, '[]'), coalesce($6, ''), coalesce($7, ''), $8);
    RETURN memory;
END $$;

CREATE OR REPLACE FUNCTION get_evolution_history("user" text, "limit" integer DEFAULT 50) RETURNS SETOF evolution_snapshots
LANGUAGE sql STABLE AS $$
    SELECT snapshot.* FROM evolution_snapshots snapshot JOIN user_evolution_config USING (user_id) WHERE external_id = $1
    ORDER BY memory_id DESC
    LIMIT $2
$$;

CREATE OR REPLACE VIEW analytics.trait_history WITH (security_invoker) AS
SELECT user_id, dimension, old_value, new_value, moved_at, row_number() OVER (PARTITION BY user_id, dimension ORDER BY id) AS move
FROM soul_moves;
COMMENT ON VIEW analytics.trait_history IS 'Every move of a trait in a user''s matrices. Each trait starts at 0.5.';
GRANT SELECT ON analytics.trait_history TO skillmill_app, skillmill_system, skillmill_analyst;
