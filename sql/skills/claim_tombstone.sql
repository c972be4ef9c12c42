-- Takes away the tombstones that skill $1 resembles, of skills that have no atoms left to draw its atoms away.
-- Vectors that differ in a fifth of their signs are about 0.8 alike.
DELETE FROM skill_tombstones tombstone
USING user_skills skill
WHERE skill.id = $1
    AND NOT EXISTS (SELECT FROM skill_trajectory_links WHERE skill_id = tombstone.skill_id)
    AND CASE WHEN skill.space = tombstone.space
        THEN bit_count(binary_quantize(skill.embedding) # tombstone.signs) < length(tombstone.signs) / 5
    END
