-- What was spent in the last $1 days by user $2, or by all, split by $3. Names are looked up once the calls are added up.
WITH spent AS (
    SELECT CASE WHEN $3 = 'day' THEN (created_at AT TIME ZONE 'UTC')::date END AS day,
        CASE WHEN $3 IN ('user', 'skill') THEN user_id END AS user_id, CASE WHEN $3 = 'skill' THEN skill_id END AS skill_id,
        CASE $3 WHEN 'stage' THEN stage WHEN 'model' THEN model END AS label,
        count(*) AS calls, sum(prompt_tokens) AS prompt, sum(cached_tokens) AS cached, sum(completion_tokens) AS completion,
        sum(cost) AS cost, sum(prompt_tokens + completion_tokens) FILTER (WHERE cost IS NULL) AS unpriced
    FROM model_calls
    WHERE created_at >= (SELECT ((now() AT TIME ZONE 'UTC')::date - $1 + 1)::timestamp AT TIME ZONE 'UTC')
        AND ($2::text IS NULL OR user_id = (SELECT user_id FROM user_evolution_config WHERE external_id = $2))
    GROUP BY 1, 2, 3, 4
)
SELECT coalesce(day::text, label, CASE $3 WHEN 'user' THEN owner.external_id ELSE skill.name END) AS key,
    sum(calls)::bigint AS calls, sum(prompt)::bigint AS prompt_tokens, sum(cached)::bigint AS cached_tokens,
    sum(completion)::bigint AS completion_tokens, sum(cost)::float8 AS cost,
    coalesce(sum(unpriced), 0)::bigint AS unpriced_tokens
FROM spent
LEFT JOIN user_evolution_config owner USING (user_id)
LEFT JOIN user_skills skill ON (skill.user_id, skill.id) = (spent.user_id, spent.skill_id)
GROUP BY 1
ORDER BY max(day) DESC, sum(prompt + completion) DESC, 1
