-- The jobs with id $1, state $2, kind $3 and user $4, newest first, before job $6. Any argument may be null.
-- The kinds $7 run only while a night's window is open.
-- With neither id nor state, those that are done are left out.
SELECT job.id, kind, state, owner.external_id AS user, subject, attempts, max_attempts, run_at, done_at, last_error,
    coalesce(waits_for, CASE
        WHEN state = 'waiting' AND kind = ANY($7) AND NOT EXISTS (SELECT FROM operations.nights WHERE closes_at > now())
        THEN 'the night (night.hold)'
    END) AS waits_for
FROM operations.jobs job
LEFT JOIN user_evolution_config owner USING (user_id)
WHERE ($1::text IS NULL OR job.id = $1) AND coalesce(state = $2, $1 IS NOT NULL OR status <> 'Done')
    AND ($3::text IS NULL OR kind = $3) AND ($4::text IS NULL OR owner.external_id = $4)
    AND ($6::text IS NULL OR job.id < $6)
ORDER BY job.id DESC
LIMIT $5
