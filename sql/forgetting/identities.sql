-- Every trajectory, with the hash of all that it holds.
SELECT trajectory.id, trajectory.conversation_id, last.chain
FROM evolution_trajectories trajectory
LEFT JOIN trajectory_messages last ON (last.trajectory_id, last.position) = (trajectory.id, trajectory.message_count - 1)
