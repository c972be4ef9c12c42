-- Trajectory $1 and those that open like it, each with whether it is a copy. Message $2 is the first that tells
-- anything, and $3 is its answer. A copy is the same throughout, or is the same past that answer until one of them ends.
SELECT other.id, other.conversation_id,
    other.id = $1 OR shared = ALL(ARRAY[own.message_count, other.message_count])
        OR (shared > $3::integer) IS TRUE AND shared IN (own.message_count, other.message_count)
FROM evolution_trajectories own, evolution_trajectories other, LATERAL (
    SELECT count(*) AS shared
    FROM trajectory_messages mine
    JOIN trajectory_messages theirs USING (position, chain)
    WHERE mine.trajectory_id = $1 AND theirs.trajectory_id = other.id
) alike
WHERE own.id = $1
    AND other.id IN (
        SELECT $1
        UNION
        SELECT trajectory_id FROM trajectory_messages
        WHERE chain = (SELECT chain FROM trajectory_messages WHERE trajectory_id = $1 AND position = $2)
    )
    AND (other.id = $1 OR shared > $3 OR shared = other.message_count)
ORDER BY other.id
