-- A job that waits longer than an hour for no other reason is a planned one.
SELECT id FROM operations.jobs
WHERE metadata -> 'user' = $1::text AND status <> 'Done' AND state <> 'cancelled'
    AND (attempts > 0 OR waits_for IS NOT NULL OR run_at BETWEEN now() AND now() + interval '1 hour')
