-- One row for each of the kinds $1.
SELECT queue.kind, EXISTS (SELECT FROM operations.paused_queues WHERE kind = queue.kind) AS paused,
    count(*) FILTER (WHERE state = 'waiting') AS waiting,
    count(*) FILTER (WHERE state = 'running') AS running,
    count(*) FILTER (WHERE state = 'failed') AS failed,
    min(run_at) FILTER (WHERE state = 'waiting' AND run_at < now()) AS due_since,
    (
        SELECT count(*) FROM apalis.workers
        WHERE worker_type = queue.kind AND last_seen > now() - interval '10 seconds' AND layers <> 'draining'
    ) AS workers
FROM unnest($1::text[]) queue (kind)
LEFT JOIN operations.jobs job ON job.kind = queue.kind AND status <> 'Done'
GROUP BY queue.kind
ORDER BY queue.kind
