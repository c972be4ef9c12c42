-- Puts the conversations that came since the window before night $1 behind those that did not fit into it.
-- The first of each user stays within a few rounds of the front, so that nobody waits for another's import.
WITH waiting AS (
    SELECT id, priority, run_at < (SELECT max(closes_at) FROM operations.nights WHERE id < $1) AS is_left_over,
        row_number() OVER (PARTITION BY metadata -> 'user' ORDER BY priority DESC, run_at) AS turn
    FROM apalis.jobs
    WHERE job_type = 'read' AND status = 'Pending' AND run_at <= now()
), left_over AS (
    SELECT max(priority) AS front, min(priority) AS back FROM waiting WHERE is_left_over HAVING count(*) > 0
)
UPDATE apalis.jobs job
SET priority = CASE WHEN turn = 1 THEN greatest(back - 1, front - 8) ELSE back - turn END
FROM waiting, left_over
WHERE job.id = waiting.id AND NOT is_left_over
