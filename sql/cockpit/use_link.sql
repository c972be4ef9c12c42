-- Turns link $1 into session $2, which lasts $3 days. Of two who try at once, one finds no link.
UPDATE cockpit_sessions
SET digest = $2, is_link = false, expires_at = now() + make_interval(days => $3)
WHERE digest = $1 AND is_link AND expires_at > now()
