-- Buries the trajectories $1 by their ids, by all of their text if they have a telling message $2, and by each of their
-- openings from message $3 on.
INSERT INTO tombstones (digest)
SELECT operations.tombstone(external_id, identity)
FROM user_evolution_config,
    unnest($1::uuid[], $2::integer[], $3::integer[]) AS buried (id, asked, answered)
    JOIN evolution_trajectories trajectory USING (id),
    LATERAL (
        SELECT conversation_id
        UNION ALL
        SELECT CASE WHEN position = message_count - 1 THEN '' ELSE 'opening:' END || chain
        FROM trajectory_messages
        WHERE trajectory_id = buried.id AND (position >= answered OR position = message_count - 1 AND asked IS NOT NULL)
    ) known (identity)
ON CONFLICT DO NOTHING
