-- Newest first, before trajectory $4. Any argument may be null.
SELECT id, conversation_id, status, reason, project, started_at, user_turns,
    (SELECT count(*) FROM atoms WHERE trajectory_id = trajectory.id) AS atom_count,
    ARRAY(
        SELECT DISTINCT skill.name
        FROM skill_trajectory_links link
        JOIN user_skills skill ON skill.id = link.skill_id
        WHERE link.trajectory_id = trajectory.id AND skill.deleted_at IS NULL
    ) AS skills
FROM evolution_trajectories trajectory
WHERE ($1::text IS NULL OR status = $1) AND ($2::text IS NULL OR project = $2)
    AND id < coalesce($4, 'ffffffff-ffff-ffff-ffff-ffffffffffff'::uuid)
ORDER BY id DESC
LIMIT $3
