-- The queue, by kind and state
SELECT kind, state, sum(jobs) AS jobs, sum(with_failures) AS with_failures, min(due_since) AS due_since
FROM analytics.job_health
GROUP BY 1, 2
ORDER BY 1, 2
