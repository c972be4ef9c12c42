INSERT INTO skill_installs (skill_id, version)
SELECT skill.id, version.version
FROM jsonb_each($1) installed
JOIN user_skills skill ON skill.name = installed.key
JOIN skill_versions version ON (version.skill_id, version.version) = (skill.id, installed.value::integer)
ON CONFLICT DO NOTHING
