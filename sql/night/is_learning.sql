-- Whether night $1 is still learning. A platform that learns at once may never run out of jobs, so ten minutes are
-- enough once the backlog is through.
SELECT closes_at > now()
    AND EXISTS (
        SELECT FROM operations.jobs
        WHERE status <> 'Done' AND kind <> 'night'
            AND (state = 'running' OR state = 'waiting' AND NOT is_paused AND run_at < now() + interval '70 seconds')
    )
    AND (started_at > now() - interval '10 minutes' OR EXISTS (
        SELECT FROM evolution_trajectories
        WHERE changed_at < night.started_at AND status <> 'error'
            AND coalesce(processed_at, now()) > now() - interval '10 minutes'
    ))
FROM operations.nights night
WHERE id = $1
