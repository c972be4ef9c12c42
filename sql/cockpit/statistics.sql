-- How the skills were used. $1 are the days and $2 the moments at which they start, $3 and $4 the same for weeks.
-- $5 is the start of the last seven days.
WITH skills AS (
    SELECT id, name, coalesce(nullif(category, ''), 'other') AS category
    FROM user_skills WHERE deleted_at IS NULL AND merged_into IS NULL
), uses AS MATERIALIZED (
    -- A conversation is one use, on the day that it first got the skill.
    SELECT name, category, used_at, last_used_at
    FROM (
        SELECT skill_id AS id, min(used_at) AS used_at, max(used_at) AS last_used_at
        FROM skill_uses GROUP BY skill_id, conversation_id
    ) use
    JOIN skills USING (id)
), totals AS (
    SELECT name AS skill, category, count(*) AS uses, max(last_used_at) AS last_used_at,
        count(*) FILTER (WHERE used_at >= $5) AS this_week
    FROM uses WHERE used_at >= ($2::timestamptz[])[1] GROUP BY name, category
), trend AS (
    SELECT period, jsonb_agg(
        jsonb_build_object('start', start, 'uses', coalesce(uses, 0), 'top_skill', top_skill) ORDER BY place
    ) AS points
    FROM (VALUES ('day', $1::date[], $2), ('week', $3::date[], $4::timestamptz[])) periods (period, starts, moments),
    LATERAL (
        SELECT * FROM unnest(starts) WITH ORDINALITY buckets (start, place)
        LEFT JOIN (
            SELECT width_bucket(used_at, moments) AS place, count(*) AS uses, mode() WITHIN GROUP (ORDER BY name) AS top_skill
            FROM uses WHERE used_at >= moments[1] GROUP BY 1
        ) counted USING (place)
    ) filled
    GROUP BY period
)
SELECT jsonb_build_object(
    'uses', (SELECT coalesce(sum(uses), 0) FROM totals),
    'skills_used', (SELECT count(*) FROM totals),
    'top', ARRAY(SELECT to_jsonb(totals) FROM totals ORDER BY uses DESC, skill LIMIT 10),
    'most_active', ARRAY(
        SELECT jsonb_build_object('skill', skill, 'uses', this_week, 'last_used_at', last_used_at)
        FROM totals WHERE this_week > 0 ORDER BY this_week DESC, skill LIMIT 3
    ),
    'daily', (SELECT points FROM trend WHERE period = 'day'),
    'weekly', (SELECT points FROM trend WHERE period = 'week'),
    'categories', ARRAY(
        SELECT jsonb_build_object('category', category, 'uses', sum(uses), 'top_skill', (array_agg(skill ORDER BY uses DESC, skill))[1])
        FROM totals GROUP BY category ORDER BY sum(uses) DESC, category
    ),
    'idle', ARRAY(
        SELECT jsonb_build_object('skill', skill, 'days_unused', days_unused, 'last_used_at', last_used_at)
        FROM analytics.idle_skills ORDER BY days_unused DESC, skill
    )
)
