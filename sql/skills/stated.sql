-- What the user laid down in the atoms of skill $1, oldest first.
SELECT atom.id, atom.trajectory_id, lesson
FROM skill_trajectory_links link
JOIN atoms atom ON atom.id = link.atom_id,
    jsonb_path_query(atom.lessons, '$[*] ? (@.kind == "preference")') lesson
WHERE link.skill_id = $1
ORDER BY atom.id, (lesson ->> 'position')::integer
