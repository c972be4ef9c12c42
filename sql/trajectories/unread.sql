-- A fork is read from the atom in which it parts from its origin, once that is known.
SELECT id, conversation_id, started_at, project, revision, changed_from, shared_messages,
    extract(epoch FROM due_at - now())::float8 AS seconds_to_wait,
    greatest(read_from, (
        SELECT max(start_message) FROM atoms
        WHERE trajectory_id = trajectory.shares_with AND start_message < trajectory.shared_messages
    )) AS read_from,
    read_from AS replace_from,
    ARRAY(SELECT (position, rating) FROM turn_ratings WHERE conversation_id = trajectory.conversation_id) AS ratings,
    CASE
        WHEN user_turns = 0 THEN 'the user says nothing in it'
        WHEN shared_messages = message_count THEN 'it repeats another conversation'
    END AS filter_reason
FROM evolution_trajectories trajectory
WHERE id = $1 AND changed_from IS NOT NULL
