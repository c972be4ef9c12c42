-- Stores trajectory $1, and its messages $9 with their hashes $8 from position $7 on.
WITH messages AS (
    INSERT INTO trajectory_messages (trajectory_id, position, chain, message)
    SELECT $1, $7 + ordinality - 1, chain, message
    FROM unnest($8::uuid[], $9::jsonb[]) WITH ORDINALITY AS new (chain, message)
)
INSERT INTO evolution_trajectories AS stored (id, conversation_id, project, started_at, message_count, user_turns)
VALUES ($1, $2, $3, coalesce($4, clock_timestamp()), $5, $6)
ON CONFLICT (user_id, conversation_id) DO UPDATE
SET project = coalesce(excluded.project, stored.project),
    message_count = excluded.message_count,
    user_turns = excluded.user_turns
