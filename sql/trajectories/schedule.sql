-- Sets when trajectory $1 is read: after $2 quiet seconds, or now if it has gained $3 turns. Gives the wait.
UPDATE evolution_trajectories
SET due_at = now() + make_interval(secs => CASE WHEN user_turns - turns_read >= $3 THEN 0 ELSE $2 END)
WHERE id = $1 AND changed_from IS NOT NULL
RETURNING extract(epoch FROM due_at - now())::float8
