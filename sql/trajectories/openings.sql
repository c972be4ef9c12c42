-- How the user's latest conversations begin: what was said, cut short, without tool output.
SELECT (
    SELECT coalesce(jsonb_agg(
        jsonb_build_object('role', message -> 'role', 'text', left(coalesce(message ->> 'text', ''), 2000))
        ORDER BY position
    ), '[]')
    FROM trajectory_messages
    WHERE trajectory_id = trajectory.id AND position < 80 AND message ->> 'role' IN ('user', 'assistant')
)
FROM evolution_trajectories trajectory
WHERE shared_messages < message_count
ORDER BY started_at DESC, conversation_id
LIMIT $1
