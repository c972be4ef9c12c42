-- Erases user $1, and leaves a hash of each of their conversations, forgotten ones included.
WITH kept AS (
    INSERT INTO operations.tombstones
    SELECT operations.tombstone(external_id, conversation_id)
    FROM evolution_trajectories JOIN user_evolution_config USING (user_id)
    WHERE user_id = $1
    UNION
    SELECT digest FROM tombstones WHERE user_id = $1
    ON CONFLICT DO NOTHING
), jobs AS (
    DELETE FROM apalis.jobs WHERE metadata -> 'user' = $1::text
)
DELETE FROM user_evolution_config WHERE user_id = $1
