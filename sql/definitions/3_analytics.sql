-- The stable surface for SQL users. Columns are only ever added, at the end.
-- Each view runs with its reader's rights, so a user sees their own rows, and the analyst sees no name.

CREATE OR REPLACE FUNCTION analytics.user_name(owner uuid) RETURNS text LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    IF NOT has_column_privilege('public.user_evolution_config', 'external_id', 'SELECT') THEN RETURN NULL; END IF;
    RETURN (SELECT external_id FROM public.user_evolution_config WHERE user_id = owner);
END $$;
COMMENT ON FUNCTION analytics.user_name IS 'The id that callers know a user by. Null for the analyst.';

CREATE OR REPLACE FUNCTION analytics.skill_name(owner uuid, skill uuid) RETURNS text LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    IF NOT has_column_privilege('public.user_skills', 'name', 'SELECT') THEN RETURN NULL; END IF;
    RETURN (SELECT name FROM public.user_skills WHERE (user_id, id) = (owner, skill));
END $$;
COMMENT ON FUNCTION analytics.skill_name IS 'The name of a skill. Null for the analyst, as names come from conversations.';

CREATE OR REPLACE VIEW analytics.evolution_history WITH (security_invoker) AS
SELECT event.user_id, skill_id, analytics.skill_name(event.user_id, skill_id) AS skill, category, event_type,
    version_before, version_after, event.created_at
FROM skill_evolution_events event
JOIN user_skills skill ON (skill.user_id, skill.id) = (event.user_id, skill_id);
COMMENT ON VIEW analytics.evolution_history IS 'Every change to a skill.';

CREATE OR REPLACE VIEW analytics.version_lineage WITH (security_invoker) AS
SELECT version.user_id, skill_id, analytics.skill_name(version.user_id, skill_id) AS skill, version.version, parent,
    source, withdrawn, version.created_at,
    version.version IS NOT DISTINCT FROM skill.version AND deleted_at IS NULL AND merged_into IS NULL AS is_served
FROM skill_versions version
JOIN user_skills skill ON (skill.user_id, skill.id) = (version.user_id, skill_id);
COMMENT ON VIEW analytics.version_lineage IS 'Every version of a skill, with the one that it was built on and why it was made.';

CREATE OR REPLACE VIEW analytics.daily_use WITH (security_invoker) AS
SELECT user_id, skill_id, analytics.skill_name(user_id, skill_id) AS skill, used_at::date AS day, count(*) AS uses
FROM skill_uses
GROUP BY user_id, skill_id, day;
COMMENT ON VIEW analytics.daily_use IS 'How many conversations began to use a skill each day, in the time zone of the connection.';

CREATE OR REPLACE VIEW analytics.scores_by_version WITH (security_invoker) AS
SELECT user_id, skill_id, analytics.skill_name(user_id, skill_id) AS skill, version, count(*) AS uses,
    count(score) AS scored, round(avg(score), 2) AS mean_score, round(stddev_samp(score), 2) AS deviation
FROM skill_uses
GROUP BY user_id, skill_id, version;
COMMENT ON VIEW analytics.scores_by_version IS 'The scores, from 1 to 10, of the tasks that each version was served for.';

CREATE OR REPLACE VIEW analytics.trial_outcomes WITH (security_invoker) AS
SELECT user_id, skill_id, analytics.skill_name(user_id, skill_id) AS skill, version, base_version,
    coalesce(verdict, 'open') AS verdict, (replay -> 'wins')::integer AS replay_wins,
    (replay -> 'losses')::integer AS replay_losses, (replay -> 'ties')::integer AS replay_ties, canary, started_at,
    decided_at, round(extract(epoch FROM coalesce(decided_at, now()) - started_at) / 86400, 2) AS days
FROM skill_trials;
COMMENT ON VIEW analytics.trial_outcomes IS 'Every trial, with its numbers and its verdict. A first draft has no base version.';

CREATE OR REPLACE VIEW analytics.pipeline_funnel WITH (security_invoker) AS
SELECT user_id, created_at::date AS day, count(*) AS submitted,
    count(*) FILTER (WHERE processed_at IS NULL AND status <> 'error') AS waiting,
    count(*) FILTER (WHERE status = 'error') AS failed,
    count(*) FILTER (WHERE status = 'filtered') AS filtered,
    count(*) FILTER (WHERE status = 'done') AS learned,
    count(*) FILTER (WHERE EXISTS (
        SELECT FROM skill_trajectory_links link
        JOIN user_skills skill ON (skill.user_id, skill.id) = (link.user_id, link.skill_id)
        WHERE (link.user_id, link.trajectory_id) = (trajectory.user_id, trajectory.id)
            AND skill.state <> 'baby' AND skill.deleted_at IS NULL
    )) AS fed_a_served_skill,
    sum((
        SELECT count(*) FROM atoms WHERE (user_id, trajectory_id) = (trajectory.user_id, trajectory.id) AND NOT small_talk
    ))::bigint AS atoms
FROM evolution_trajectories trajectory
GROUP BY user_id, day;
COMMENT ON VIEW analytics.pipeline_funnel IS 'How far the conversations that were first submitted on each day have come.';

CREATE OR REPLACE VIEW analytics.pipeline_latency WITH (security_invoker) AS
SELECT user_id, id AS trajectory_id, user_turns, processed_at,
    round(extract(epoch FROM processed_at - changed_at), 3) AS seconds
FROM evolution_trajectories
WHERE status = 'done';
COMMENT ON VIEW analytics.pipeline_latency IS 'For each learned conversation, the time from its last change until it was done, waiting included.';

CREATE OR REPLACE VIEW analytics.spending WITH (security_invoker) AS
SELECT user_id, analytics.user_name(user_id) AS user_name, created_at::date AS day, stage, skill_id,
    analytics.skill_name(user_id, skill_id) AS skill, model, count(*) AS calls,
    count(*) FILTER (WHERE NOT ok) AS failed_calls, sum(prompt_tokens)::bigint AS prompt_tokens,
    sum(cached_tokens)::bigint AS cached_tokens, sum(completion_tokens)::bigint AS completion_tokens,
    sum(prompt_tokens + completion_tokens)::bigint AS tokens, trim_scale(sum(cost)) AS cost
FROM model_calls
GROUP BY user_id, day, stage, skill_id, model;
COMMENT ON VIEW analytics.spending IS 'Tokens and cost by user, day, stage, skill and model. Cost is null without a price, and only drafts and tests have a skill.';

CREATE OR REPLACE VIEW analytics.job_health WITH (security_invoker) AS
SELECT nullif((metadata -> 'user')::uuid, '00000000-0000-0000-0000-000000000000') AS user_id, job_type AS kind, state,
    count(*) AS jobs,
    count(*) FILTER (WHERE attempts > CASE state WHEN 'done' THEN 1 ELSE 0 END) AS with_failures,
    min(run_at) FILTER (WHERE state = 'waiting' AND run_at < now()) AS due_since, max(done_at) AS last_run_at
FROM apalis.jobs, operations.job_state(status, attempts, max_attempts, metadata) state
WHERE NOT metadata ? 'repeated'
GROUP BY 1, 2, 3;
COMMENT ON VIEW analytics.job_health IS 'The jobs in the queue, by user, kind and state.';

CREATE OR REPLACE VIEW analytics.idle_skills WITH (security_invoker) AS
SELECT user_id, id AS skill_id, analytics.skill_name(user_id, id) AS skill, category, state, last_used_at, idle_since,
    extract(day FROM now() - coalesce(last_used_at, first_served_at))::integer AS days_unused
FROM user_skills skill,
    LATERAL (SELECT max(used_at) AS last_used_at FROM skill_uses WHERE (user_id, skill_id) = (skill.user_id, skill.id)) use,
    LATERAL (SELECT min(created_at) AS first_served_at FROM skill_versions WHERE (user_id, skill_id) = (skill.user_id, skill.id)) born
WHERE state <> 'baby' AND deleted_at IS NULL AND merged_into IS NULL
    AND coalesce(last_used_at, first_served_at) < now() - interval '30 days';
COMMENT ON VIEW analytics.idle_skills IS 'Served skills that no conversation has used for 30 days. idle_since is when the night marked them.';

GRANT SELECT ON ALL TABLES IN SCHEMA analytics TO skillmill_app, skillmill_system, skillmill_analyst;

CREATE OR REPLACE VIEW analytics.nights WITH (security_invoker) AS
SELECT id, tick, phase, started_at, closes_at, finished_at, report FROM operations.nights;
COMMENT ON VIEW analytics.nights IS 'Each nightly batch and its report. It spans all users, so a single user cannot read it.';
GRANT SELECT ON analytics.nights TO skillmill_system, skillmill_analyst;
