-- Shows that trajectory $1 is being read. A crash would end the reading too, so this commit need not wait for the disk.
UPDATE evolution_trajectories SET status = 'splitting'
WHERE id = $1 AND changed_from IS NOT NULL
RETURNING set_config('synchronous_commit', 'off', true)
