-- The latest atom of each served skill that has changed since the last snapshot.
SELECT DISTINCT ON (link.skill_id) link.atom_id
FROM skill_trajectory_links link
JOIN user_skills skill ON skill.id = link.skill_id
WHERE skill.state <> 'baby' AND skill.deleted_at IS NULL
    AND skill.updated_at > coalesce((SELECT max(taken_at) FROM library_snapshots), '-infinity')
ORDER BY link.skill_id, link.atom_id DESC
