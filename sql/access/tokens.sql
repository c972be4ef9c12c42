SELECT token.id, token.role, owner.external_id AS user, token.label, token.created_at, token.revoked_at
FROM api_tokens token
LEFT JOIN user_evolution_config owner USING (user_id)
ORDER BY token.id
