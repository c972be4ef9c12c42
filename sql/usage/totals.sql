-- What all users together spent in the last $1 days, split by $2, which is day, stage or model.
SELECT CASE $2 WHEN 'day' THEN day::text WHEN 'stage' THEN stage ELSE model END AS key, sum(calls)::bigint AS calls,
    sum(prompt_tokens)::bigint AS prompt_tokens, sum(cached_tokens)::bigint AS cached_tokens,
    sum(completion_tokens)::bigint AS completion_tokens, sum(cost)::float8 AS cost,
    sum(prompt_tokens + completion_tokens - priced_tokens)::bigint AS unpriced_tokens
FROM operations.spending
WHERE day > (now() AT TIME ZONE 'UTC')::date - $1
GROUP BY 1
ORDER BY max(day) FILTER (WHERE $2 = 'day') DESC, sum(prompt_tokens + completion_tokens) DESC, 1
