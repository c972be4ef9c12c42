-- Takes away the subject that skill $1 resembles most, of a skill that has no atoms to draw its atoms away, and gives
-- that skill's id. Vectors that differ in a fifth of their signs are about 0.8 alike.
DELETE FROM skill_subjects
WHERE skill_id = (
    SELECT subject.skill_id
    FROM skill_subjects subject
    JOIN user_skills skill ON skill.id = $1,
        LATERAL (
            SELECT CASE WHEN skill.space = subject.space THEN bit_count(binary_quantize(skill.embedding) # subject.signs) END
        ) signs (differing)
    WHERE differing < length(subject.signs) / 5
        AND NOT EXISTS (SELECT FROM skill_trajectory_links WHERE skill_id = subject.skill_id)
    ORDER BY differing, subject.skill_id
    LIMIT 1
)
RETURNING skill_id
