-- A job that is already waiting is kept, and runs at the earlier time. The update also locks its row, so that it
-- cannot start before this transaction's changes are visible. $7 and $8 carry a place and attempts over.
INSERT INTO apalis.jobs AS waiting (id, job_type, job, max_attempts, run_at, idempotency_key, metadata, priority, attempts)
VALUES ($1, $2, convert_to($3, 'UTF8'), $4, now() + make_interval(secs => $5), $3, hstore('user', $6::text),
    coalesce($7, operations.next_priority($2, $6::text)), $8)
ON CONFLICT (job_type, idempotency_key) DO UPDATE SET run_at = least(waiting.run_at, excluded.run_at)
