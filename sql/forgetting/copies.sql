-- Trajectory $1 and those that hold nothing but its text, each with the hash of all that it holds.
SELECT trajectory.id, trajectory.conversation_id, last.chain
FROM evolution_trajectories trajectory
LEFT JOIN trajectory_messages last ON (last.trajectory_id, last.position) = (trajectory.id, trajectory.message_count - 1)
WHERE trajectory.id = $1
    OR trajectory.shares_with = $1 AND trajectory.shared_messages = trajectory.message_count
    OR last.chain = (SELECT chain FROM trajectory_messages WHERE trajectory_id = $1 ORDER BY position DESC LIMIT 1)
