-- How far each day's conversations have come
SELECT day, sum(submitted) AS submitted, sum(waiting) AS waiting, sum(failed) AS failed, sum(filtered) AS filtered,
    sum(learned) AS learned, sum(fed_a_served_skill) AS fed_a_served_skill
FROM analytics.pipeline_funnel
GROUP BY day
ORDER BY day DESC
