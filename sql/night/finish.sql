-- Writes the report of night $1, which cleared $2 jobs. The window of a run by hand ends with it.
UPDATE operations.nights night
SET phase = 'finished', finished_at = now(), closes_at = CASE WHEN tick IS NULL THEN least(closes_at, now()) ELSE closes_at END,
    report = (
        SELECT jsonb_build_object(
            'users', count(DISTINCT user_id) FILTER (WHERE processed_at >= night.started_at),
            'conversations_learned', count(*) FILTER (WHERE processed_at >= night.started_at),
            'conversations_failed', count(*) FILTER (WHERE status = 'error'),
            'conversations_left', count(*) FILTER (WHERE processed_at IS NULL AND status <> 'error' AND due_at <= now())
        )
        FROM evolution_trajectories
    ) || (
        SELECT jsonb_build_object(
            'calls', count(*), 'tokens', coalesce(sum(prompt_tokens + completion_tokens), 0), 'cost', sum(cost),
            'unpriced_tokens', coalesce(sum(prompt_tokens + completion_tokens) FILTER (WHERE cost IS NULL), 0)
        )
        FROM model_calls WHERE created_at >= night.started_at
    ) || jsonb_build_object(
        'skill_events', (
            SELECT coalesce(jsonb_object_agg(event_type, count), '{}') FROM (
                SELECT event_type, count(*) FROM skill_evolution_events WHERE created_at >= night.started_at GROUP BY 1
            ) events
        ),
        'failures', (
            SELECT coalesce(jsonb_agg(failure), '[]') FROM (
                SELECT kind AS job, coalesce(waits_for, last_error, 'no cause was recorded') AS cause, count(*)
                FROM operations.jobs
                WHERE status <> 'Done' AND (state = 'failed' OR waits_for IS NOT NULL)
                GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 20
            ) failure
        ),
        'skills_marked_idle', (SELECT count(*) FROM user_skills WHERE idle_since >= night.started_at),
        'skills_purged', skills_purged,
        'snapshots', (SELECT count(*) FROM library_snapshots WHERE taken_at >= night.started_at),
        'jobs_cleared', $2::bigint
    )
WHERE id = $1
