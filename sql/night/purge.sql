-- Erases the text and history of the skills deleted over $1 days ago. What stays of each is a nameless baby, which goes
-- on taking in atoms of its kind so that they do not grow into it again.
WITH purged AS (
    UPDATE user_skills
    SET name = id::text, description = '', state = 'baby', version = NULL, keywords = '{}', recall_space = NULL,
        recall_embedding = NULL, idle_since = NULL, upstream = NULL
    WHERE deleted_at < now() - make_interval(days => $1) AND name <> id::text
    RETURNING id
), twins AS (
    DELETE FROM user_skills WHERE merged_into IN (TABLE purged)
), versions AS (
    DELETE FROM skill_versions WHERE skill_id IN (TABLE purged)
), rules AS (
    DELETE FROM skill_rules WHERE skill_id IN (TABLE purged)
), uses AS (
    DELETE FROM skill_uses WHERE skill_id IN (TABLE purged)
), events AS (
    DELETE FROM skill_evolution_events WHERE skill_id IN (TABLE purged)
)
SELECT count(*) FROM purged
