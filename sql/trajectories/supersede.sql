-- Drops the messages of trajectory $1 from position $3 on, of the $4 that it has. Ratings go with the answers that
-- they were given for, but not on a change from the very start, which is mostly a system prompt that came or went.
WITH ratings AS (
    DELETE FROM turn_ratings WHERE conversation_id = $2 AND $3 > 0 AND position >= $3 AND position < $4
)
DELETE FROM trajectory_messages WHERE trajectory_id = $1 AND position >= $3
