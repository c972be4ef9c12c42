-- Starts a run for tick $1, unless that has fired already, or a run by hand if it is null. Its window lasts $2 seconds,
-- and a tick's takes the place of any that is open.
WITH fired AS (
    UPDATE operations.schedules SET last_tick = $1 WHERE name = 'night' AND last_tick < $1 RETURNING name
), wanted AS (
    SELECT WHERE $1::timestamptz IS NULL OR EXISTS (SELECT FROM fired)
), closed AS (
    UPDATE operations.nights SET closes_at = now() WHERE closes_at > now() AND $1 IS NOT NULL AND EXISTS (SELECT FROM wanted)
)
INSERT INTO operations.nights (tick, closes_at) SELECT $1, now() + make_interval(secs => $2) FROM wanted RETURNING id
