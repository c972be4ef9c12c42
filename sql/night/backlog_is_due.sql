-- Makes the backlog count as one burst, so that it gives one draft for each skill.
UPDATE evolution_trajectories SET due_at = now() WHERE processed_at IS NULL AND status <> 'error' AND due_at < now()
