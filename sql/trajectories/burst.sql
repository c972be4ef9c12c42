-- Whether conversations in one of the statuses $1 are still coming through. One that is still going on, has failed or
-- has taken an hour holds nothing up, and neither does one that waits for a paused queue, a budget or a key.
SELECT EXISTS (
    SELECT FROM evolution_trajectories
    WHERE processed_at IS NULL AND status = ANY($1) AND reason IS NULL
        AND due_at BETWEEN now() - interval '1 hour' AND clock_timestamp()
)
AND NOT EXISTS (SELECT FROM operations.paused_queues)
AND NOT EXISTS (SELECT FROM job_holds WHERE until > now() + interval '90 seconds')
