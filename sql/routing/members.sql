-- The latest $3 atoms of each of the skills $1.
SELECT member.*
FROM unnest($1::uuid[]) AS skill (id),
    LATERAL (
        SELECT atom.id, atom.trajectory_id, link.skill_id, atom.embedding, atom.request_embedding, atom.terms
        FROM skill_trajectory_links link
        JOIN atoms atom ON atom.id = link.atom_id
        WHERE link.skill_id = skill.id AND atom.space = $2
        ORDER BY link.atom_id DESC
        LIMIT $3
    ) member
