SELECT job_type AS job, coalesce(last_result ->> 'Err', 'no cause was recorded') AS cause, count(*) AS count
FROM apalis.jobs
WHERE metadata -> 'user' = $1::text AND status <> 'Done'
    AND (status = 'Killed' OR status = 'Failed' AND attempts >= max_attempts)
GROUP BY 1, 2
ORDER BY 3 DESC, 1, 2
