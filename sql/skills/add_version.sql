INSERT INTO skill_versions (skill_id, version, parent, source, files, message)
SELECT $1, coalesce(max(version), 0) + 1, $2, $3, $4, $5 FROM skill_versions WHERE skill_id = $1
RETURNING version
