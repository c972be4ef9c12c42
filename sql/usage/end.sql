-- Ends call $2 of user $1, with its tokens ($3 to $5) and cost ($6). $7 is whether it was answered. $8 is the cause if
-- the key was turned down, and $9 for how many seconds no call is to be made with it.
WITH before AS (
    SELECT account, prompt_tokens, (created_at AT TIME ZONE 'UTC')::date AS day, stage, model
    FROM model_calls WHERE (user_id, id) = ($1, $2)
), call AS (
    UPDATE model_calls
    SET prompt_tokens = $3, cached_tokens = $4, completion_tokens = $5, reserved_tokens = 0, cost = round($6::numeric, 9),
        ok = $7, ended_at = clock_timestamp()
    WHERE (user_id, id) = ($1, $2)
), summed AS (
    UPDATE operations.spending total
    SET prompt_tokens = total.prompt_tokens + $3 - before.prompt_tokens, cached_tokens = cached_tokens + $4,
        completion_tokens = completion_tokens + $5, cost = coalesce(cost + round($6::numeric, 9), cost, round($6::numeric, 9)),
        priced_tokens = priced_tokens + CASE WHEN $6 IS NULL THEN 0 ELSE $3 + $5 END
    FROM before
    WHERE (total.day, total.stage, total.model) = (before.day, before.stage, before.model)
), lifted AS (
    DELETE FROM job_holds
    WHERE $8::text IS NULL AND until > now() AND EXISTS (SELECT FROM operations.accounts JOIN before USING (account) WHERE refused_at IS NOT NULL)
)
UPDATE operations.accounts stored
SET tokens_that_day = greatest(0, tokens_that_day + $3 + $5 - before.prompt_tokens),
    refusal = $8,
    refused_at = CASE WHEN $8::text IS NOT NULL THEN now() END,
    paused_until = greatest(CASE WHEN refused_at IS NULL THEN paused_until END, now() + make_interval(secs => $9))
FROM before
WHERE stored.account = before.account
