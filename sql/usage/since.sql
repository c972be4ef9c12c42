SELECT stage, model, count(*) AS calls, sum(prompt_tokens)::bigint AS prompt_tokens,
    sum(completion_tokens)::bigint AS completion_tokens, sum(cost)::float8 AS cost
FROM model_calls
WHERE created_at >= $1
GROUP BY stage, model
ORDER BY min(id)
