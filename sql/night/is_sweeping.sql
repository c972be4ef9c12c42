SELECT EXISTS (
    SELECT FROM operations.jobs
    WHERE status <> 'Done' AND state IN ('waiting', 'running') AND NOT is_paused
        AND (kind = 'sweep' OR kind IN ('tend', 'project') AND run_at < now())
)
