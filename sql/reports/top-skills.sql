-- The 20 most used skills of the last 30 days
SELECT skill, sum(uses) AS uses, count(*) AS days_used
FROM analytics.daily_use
WHERE day > current_date - 30
GROUP BY user_id, skill_id, skill
ORDER BY 2 DESC, 1
LIMIT 20
