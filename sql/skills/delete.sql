WITH deleted AS (UPDATE user_skills SET deleted_at = now() WHERE id = $1 RETURNING id, space, embedding)
INSERT INTO skill_subjects (skill_id, space, signs)
SELECT id, space, binary_quantize(embedding) FROM deleted WHERE embedding IS NOT NULL
ON CONFLICT (user_id, skill_id) DO UPDATE SET space = excluded.space, signs = excluded.signs
