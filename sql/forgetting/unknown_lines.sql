-- Those of the texts $2 that no version of skill $1 holds. In frontmatter, a quote or a backslash may be escaped.
SELECT line FROM unnest($2::text[]) line
WHERE NOT EXISTS (
    SELECT FROM skill_versions
    WHERE skill_id = $1 AND strpos(replace(files ->> 'SKILL.md', '\', ''), replace(line, '\', '')) > 0
)
AND NOT EXISTS (SELECT FROM user_skills WHERE id = $1 AND description = line)
