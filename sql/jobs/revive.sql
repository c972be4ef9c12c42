-- Gives a user's failed and paused jobs a fresh start. A job that waits longer than an hour is a planned one.
UPDATE apalis.jobs
SET attempts = 0,
    status = CASE WHEN status IN ('Failed', 'Killed') THEN 'Pending' ELSE status END,
    run_at = least(run_at, now())
WHERE metadata -> 'user' = $1::text AND status <> 'Done'
    AND (attempts > 0 OR run_at BETWEEN now() AND now() + interval '1 hour')
