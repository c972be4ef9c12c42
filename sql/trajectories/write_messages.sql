-- Writes the messages from position $2 on.
INSERT INTO trajectory_messages (trajectory_id, position, chain, message)
SELECT $1, $2 + ordinality - 1, chain, message
FROM unnest($3::uuid[], $4::jsonb[]) WITH ORDINALITY AS new (chain, message)
