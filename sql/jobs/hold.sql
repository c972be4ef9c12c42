INSERT INTO job_holds (user_id, kind, until, cause) VALUES ($1, $2, now() + make_interval(secs => $3), $4)
ON CONFLICT (user_id, kind) DO UPDATE SET until = excluded.until, cause = excluded.cause
