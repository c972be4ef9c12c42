-- The time, and the skills that have appeared, or been served for the first time, since the user last saw the tree.
SELECT now(), ARRAY(
    SELECT name FROM user_skills skill
    WHERE (skill.created_at > tree_seen_at) IS NOT FALSE OR id IN (
        SELECT skill_id FROM skill_evolution_events WHERE event_type = 'created' AND created_at > tree_seen_at
    )
)
FROM user_evolution_config
