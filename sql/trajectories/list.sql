SELECT conversation_id, status, reason, project, started_at, user_turns,
    (SELECT count(*) FROM atoms WHERE trajectory_id = trajectory.id) AS atom_count
FROM evolution_trajectories trajectory
ORDER BY id
