-- Deletes skill $1 if nothing is left that it was made from. Otherwise drops the keywords that its atoms gave it.
WITH emptied AS (
    DELETE FROM user_skills
    WHERE id = $1 AND NOT edited
        AND NOT EXISTS (SELECT FROM skill_trajectory_links WHERE skill_id = $1)
        AND NOT EXISTS (SELECT FROM skill_rules WHERE skill_id = $1)
    RETURNING id
), kept AS (
    UPDATE user_skills SET keywords = '{}', recall_space = NULL, recall_embedding = NULL
    WHERE id = $1 AND NOT EXISTS (SELECT FROM emptied)
)
SELECT id FROM emptied
