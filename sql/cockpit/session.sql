SELECT user_id, external_id AS user, is_admin
FROM cockpit_sessions
JOIN user_evolution_config USING (user_id)
WHERE digest = $1 AND NOT is_link AND expires_at > now()
    AND (token_id IS NULL OR EXISTS (SELECT FROM api_tokens WHERE id = token_id AND revoked_at IS NULL))
