SELECT kind AS job, coalesce(last_error, 'no cause was recorded') AS cause, count(*) AS count
FROM operations.jobs
WHERE metadata -> 'user' = $1::text AND status <> 'Done' AND state = 'failed'
GROUP BY 1, 2
ORDER BY 3 DESC, 1, 2
