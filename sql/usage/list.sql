-- What was spent in the last $1 days by user $2, or by all, split by $3.
SELECT CASE $3
        WHEN 'day' THEN (call.created_at AT TIME ZONE 'UTC')::date::text
        WHEN 'user' THEN owner.external_id
        WHEN 'stage' THEN stage
        WHEN 'model' THEN model
        WHEN 'skill' THEN skill.name
    END AS key,
    count(*) AS calls, sum(prompt_tokens)::bigint AS prompt_tokens, sum(cached_tokens)::bigint AS cached_tokens,
    sum(completion_tokens)::bigint AS completion_tokens, sum(cost)::float8 AS cost,
    coalesce(sum(prompt_tokens + completion_tokens) FILTER (WHERE cost IS NULL), 0)::bigint AS unpriced_tokens
FROM model_calls call
JOIN user_evolution_config owner USING (user_id)
LEFT JOIN user_skills skill ON (skill.user_id, skill.id) = (call.user_id, call.skill_id)
WHERE (call.created_at AT TIME ZONE 'UTC')::date > (now() AT TIME ZONE 'UTC')::date - $1
    AND ($2::text IS NULL OR owner.external_id = $2)
GROUP BY 1
ORDER BY CASE WHEN $3 = 'day' THEN max(call.created_at) END DESC, sum(prompt_tokens + completion_tokens) DESC, 1
