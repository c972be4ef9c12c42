-- The limits on calls to model services, which hold for all processes together.

-- Starts a call and gives its id, or says what stands in its way and for how long.
-- `call` is made in `engine/ledger.rs`.
CREATE OR REPLACE FUNCTION operations.admit_call(call jsonb, OUT id bigint, OUT obstacle text, OUT seconds float8, OUT refusal text)
LANGUAGE plpgsql AS $$
DECLARE
    own_account uuid := call ->> 'account';
    owner uuid := call ->> 'user';
    prompt bigint := call -> 'prompt_tokens';
    reply bigint := call -> 'reply_tokens';
    today date := (now() AT TIME ZONE 'UTC')::date;
    midnight timestamptz := today::timestamp AT TIME ZONE 'UTC';
    known operations.accounts;
    minute record;
    clock timestamptz;
BEGIN
    -- This also locks the account, so that its calls are admitted one at a time.
    INSERT INTO operations.accounts AS stored (account, model, is_budgeted, day)
    VALUES (own_account, call ->> 'model', (call -> 'is_budgeted')::boolean, today)
    ON CONFLICT (account) DO UPDATE
    SET day = today, tokens_that_day = CASE WHEN stored.day = today THEN stored.tokens_that_day ELSE 0 END
    RETURNING * INTO known;
    clock := clock_timestamp();

    -- A call counts until a minute after its end, as the service may have seen it at any moment before that.
    -- An urgent call waits for no limit, and so needs no count.
    SELECT count(*) AS requests, count(*) FILTER (WHERE ended_at > clock) AS running, min(ended_at) AS oldest,
        coalesce(sum(prompt_tokens + completion_tokens + reserved_tokens), 0) AS tokens
    INTO minute
    FROM model_calls
    WHERE account = own_account AND ended_at > clock - interval '1 minute' AND NOT (call -> 'is_urgent')::boolean;

    obstacle := CASE
        -- A probe may be about to lift the pause, and whoever were told of it now would sit out all of it.
        WHEN known.paused_until > clock AND known.refused_at IS NOT NULL AND minute.running > 0 THEN 'concurrency'
        WHEN known.paused_until > clock THEN 'pause'
        WHEN (call -> 'is_urgent')::boolean THEN NULL
        WHEN (call -> 'checks_budgets')::boolean AND (call -> 'user_budget')::bigint <= (
            SELECT coalesce(sum(prompt_tokens + completion_tokens), 0) FROM model_calls
            WHERE user_id = owner AND created_at >= midnight AND is_chat
        ) THEN 'user_budget'
        WHEN (call -> 'checks_budgets')::boolean AND known.is_budgeted AND (call -> 'budget')::bigint <= (
            SELECT sum(tokens_that_day) FROM operations.accounts WHERE is_budgeted AND day = today
        ) THEN 'budget'
        WHEN minute.requests >= (call -> 'requests_per_minute')::bigint THEN 'requests'
        -- A call that is larger than the whole limit has a minute to itself.
        WHEN minute.tokens > 0 AND minute.tokens + prompt + reply > (call -> 'tokens_per_minute')::bigint THEN 'tokens'
        WHEN minute.running >= (call -> 'concurrency')::bigint THEN 'concurrency'
    END;
    -- A running call counts with an estimate, which must not put anyone off until tomorrow.
    IF obstacle IN ('user_budget', 'budget') AND EXISTS (
        SELECT FROM model_calls
        WHERE account = own_account AND ended_at > clock AND (obstacle = 'budget' OR user_id = owner)
    ) THEN
        obstacle := 'concurrency';
    END IF;
    IF obstacle IS NOT NULL THEN
        refusal := known.refusal;
        seconds := extract(epoch FROM CASE
            WHEN obstacle = 'pause' THEN known.paused_until
            WHEN obstacle IN ('user_budget', 'budget') THEN midnight + interval '24 hours'
            -- A call that ends may free a place, or tokens that it had reserved.
            WHEN minute.running > 0 THEN clock
            ELSE minute.oldest + interval '1 minute'
        END - clock);
        RETURN;
    END IF;

    -- With a key that was turned down, this call is the one probe, and the others go on waiting.
    UPDATE operations.accounts
    SET tokens_that_day = tokens_that_day + prompt,
        paused_until = CASE WHEN refused_at IS NOT NULL THEN clock + make_interval(secs => (call -> 'pause_seconds')::float8) END
    WHERE account = own_account;
    INSERT INTO model_calls
        (user_id, stage, skill_id, account, is_chat, model, prompt_tokens, reserved_tokens, created_at, ended_at)
    VALUES (owner, call ->> 'stage', (call ->> 'skill')::uuid, own_account, (call -> 'is_chat')::boolean, call ->> 'model',
        prompt, reply, clock, clock + make_interval(secs => (call -> 'lease_seconds')::float8))
    RETURNING model_calls.id INTO id;
    INSERT INTO operations.spending AS total (day, stage, model, prompt_tokens)
    VALUES ((clock AT TIME ZONE 'UTC')::date, call ->> 'stage', call ->> 'model', prompt)
    ON CONFLICT (day, stage, model) DO UPDATE SET calls = total.calls + 1, prompt_tokens = total.prompt_tokens + prompt;
END $$;
