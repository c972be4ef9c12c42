-- If user $1 has over $2 conversations waiting, hands their places in the queue out again, newest conversation first.
WITH waiting AS (
    SELECT job.id, job.priority, row_number() OVER (ORDER BY job.priority DESC) AS place,
        row_number() OVER (ORDER BY trajectory.started_at DESC) AS wanted
    FROM apalis.jobs job
    JOIN evolution_trajectories trajectory
        ON (trajectory.user_id, trajectory.id) = ($1, (convert_from(job.job, 'UTF8')::jsonb ->> 'trajectory')::uuid)
    WHERE job.metadata -> 'user' = $1::text AND job.job_type = 'read' AND job.status = 'Pending'
)
UPDATE apalis.jobs job SET priority = seat.priority
FROM waiting own JOIN waiting seat ON seat.place = own.wanted
WHERE job.id = own.id AND (SELECT count(*) FROM waiting) > $2
