-- Metrics of the whole system: name, meaning and value.
VALUES
    ('keys_paused', 'Keys that their service has turned down', (SELECT count(refused_at) FROM operations.accounts)::float8),
    ('budget_tokens_today', 'Tokens spent of the overall daily budget', (
        SELECT coalesce(sum(tokens_that_day), 0) FROM operations.accounts
        WHERE is_budgeted AND day = (now() AT TIME ZONE 'UTC')::date
    )),
    ('last_night_timestamp_seconds', 'When the last nightly batch finished', (
        SELECT coalesce(extract(epoch FROM max(finished_at)), 0) FROM operations.nights
    ))
