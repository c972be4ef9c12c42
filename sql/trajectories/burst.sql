-- Whether conversations in one of the statuses $1 are still coming through. One that is still going on, has failed or
-- has taken an hour holds nothing up.
SELECT EXISTS (
    SELECT FROM evolution_trajectories
    WHERE processed_at IS NULL AND status = ANY($1) AND reason IS NULL
        AND due_at BETWEEN now() - interval '1 hour' AND clock_timestamp()
)
