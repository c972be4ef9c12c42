-- Skills that no conversation has used for 30 days
SELECT skill, category, state, last_used_at, days_unused
FROM analytics.idle_skills
ORDER BY days_unused DESC, skill
