-- Erases user $1, and keeps their tombstones.
WITH kept AS (
    INSERT INTO operations.tombstones SELECT digest FROM tombstones WHERE user_id = $1 ON CONFLICT DO NOTHING
), jobs AS (
    DELETE FROM apalis.jobs WHERE metadata -> 'user' = $1::text
)
DELETE FROM user_evolution_config WHERE user_id = $1
