-- Words for the skills whose names are not for people to read. A baby's name is half hash, so it goes by its weightiest
-- task. A name has only ASCII, so a skill whose heading has more goes by that.
SELECT name, title
FROM user_skills skill, LATERAL (
    SELECT CASE WHEN state = 'baby' THEN (
        SELECT intent FROM skill_trajectory_links JOIN atoms ON atoms.id = atom_id
        WHERE skill_id = skill.id ORDER BY weight DESC, atom_id LIMIT 1
    ) ELSE (
        SELECT substring(files ->> 'SKILL.md' FROM '\n# ([^\r\n]+)') FROM skill_versions
        WHERE (skill_id, version) = (skill.id, skill.version)
    ) END AS title
    OFFSET 0 -- Keeps the planner from working the title out again for each mention.
) titled
WHERE name <> id::text AND title <> '' AND (state = 'baby' OR octet_length(title) > length(title))
