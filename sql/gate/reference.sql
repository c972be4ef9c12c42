-- The version of skill $1 that was last released, or else the one that is served.
SELECT coalesce(
    (SELECT version FROM gate_rulings WHERE skill_id = $1 AND released_at IS NOT NULL ORDER BY released_at DESC LIMIT 1),
    (SELECT version FROM user_skills WHERE id = $1)
)
