-- Whether user $1, or anyone if that is null, has anything beyond an id.
SELECT EXISTS (
    SELECT FROM (
        SELECT user_id FROM evolution_trajectories
        UNION ALL SELECT user_id FROM user_skills
        UNION ALL SELECT user_id FROM agent_memories
        UNION ALL SELECT user_id FROM tombstones
        UNION ALL SELECT user_id FROM model_keys
        UNION ALL SELECT user_id FROM api_tokens
    ) owned
    WHERE $1::uuid IS NULL OR user_id = $1
)
