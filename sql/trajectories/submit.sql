INSERT INTO evolution_trajectories AS stored (id, conversation_id, project, started_at, message_count, user_turns)
VALUES ($1, $2, $3, coalesce($4, clock_timestamp()), $5, $6)
ON CONFLICT (user_id, conversation_id) DO UPDATE
SET project = coalesce(excluded.project, stored.project),
    message_count = excluded.message_count,
    user_turns = excluded.user_turns
