SELECT id FROM user_skills
WHERE merged_into IS NULL AND (space <> $1 OR state <> 'baby' AND deleted_at IS NULL AND recall_space IS DISTINCT FROM $1)
