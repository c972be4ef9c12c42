-- The repositories that were written since $1, and up to when. A job's time is a little older than its commit.
SELECT until, ARRAY(
    SELECT DISTINCT convert_from(job, 'UTF8')::jsonb FROM apalis.jobs
    WHERE job_type = 'project' AND done_at > $1 AND done_at <= until
)
FROM (SELECT now() - interval '2 seconds' AS until) clock
