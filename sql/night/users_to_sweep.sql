-- The users whose library has changed since its snapshot, or has a skill to mark or a deletion past $1 days.
SELECT user_id FROM skill_evolution_events event
GROUP BY user_id
HAVING max(created_at) > coalesce((SELECT max(taken_at) FROM library_snapshots WHERE user_id = event.user_id), '-infinity')
UNION
SELECT user_id FROM analytics.idle_skills WHERE idle_since IS NULL
UNION
SELECT user_id FROM user_skills WHERE deleted_at < now() - make_interval(days => $1) AND name <> id::text
