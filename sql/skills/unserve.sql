-- Makes skill $1 a baby again. As after a rejected first draft, only new evidence brings another.
WITH versions AS (
    UPDATE skill_versions SET withdrawn = true WHERE skill_id = $1
), links AS (
    UPDATE skill_trajectory_links SET fresh = false, spent = spent OR drafted_in IS NOT NULL, drafted_in = NULL WHERE skill_id = $1
)
UPDATE user_skills SET state = 'baby', version = NULL, idle_since = NULL, updated_at = now() WHERE id = $1
