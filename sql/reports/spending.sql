-- Tokens and cost of the last 30 days, by user, stage and skill
SELECT user_name, stage, skill, sum(calls) AS calls, sum(tokens) AS tokens, sum(cost) AS cost
FROM analytics.spending
WHERE day > current_date - 30
GROUP BY 1, 2, 3
ORDER BY 5 DESC
