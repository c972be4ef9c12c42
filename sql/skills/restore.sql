-- Undoes the deletion of the skill named $1, if that was within $2 days.
WITH restored AS (
    UPDATE user_skills SET deleted_at = NULL WHERE name = $1 AND deleted_at > now() - make_interval(days => $2)
    RETURNING id, embedding
), lifted AS (
    DELETE FROM skill_subjects WHERE skill_id IN (SELECT id FROM restored WHERE embedding IS NOT NULL)
)
SELECT id FROM restored
