-- The evidence that counts toward a draft. A baby has used none yet, so all of its evidence counts once some is new.
SELECT coalesce(sum(atom.weight), 0)::bigint, count(DISTINCT link.trajectory_id)
FROM skill_trajectory_links link
JOIN atoms atom ON atom.id = link.atom_id
WHERE link.skill_id = $1 AND (link.fresh OR $2)
    AND EXISTS (SELECT FROM skill_trajectory_links WHERE skill_id = $1 AND fresh)
