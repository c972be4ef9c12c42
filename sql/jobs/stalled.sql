-- The jobs that a retry of all concerns, by state $1, kind $2 and user $3, any of which may be null. Without a state,
-- they are the failed ones, and those that wait because of an error or a limit.
SELECT job.id
FROM operations.jobs job
LEFT JOIN user_evolution_config owner USING (user_id)
WHERE status <> 'Done' AND ($2::text IS NULL OR kind = $2) AND ($3::text IS NULL OR owner.external_id = $3)
    AND coalesce(state = $1, state = 'failed' OR state = 'waiting' AND (attempts > 0 OR waits_for IS NOT NULL AND NOT is_paused))
