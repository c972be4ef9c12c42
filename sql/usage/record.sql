INSERT INTO model_calls (stage, model, prompt_tokens, cached_tokens, completion_tokens, millis, ok)
SELECT $1, call.*
FROM jsonb_to_recordset($2) AS call (
    model text, prompt_tokens bigint, cached_tokens bigint, completion_tokens bigint, millis bigint, ok boolean
)
