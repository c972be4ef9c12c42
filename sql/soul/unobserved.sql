-- The latest $1 learned conversations that have changed since they were last looked at for a facet.
SELECT id, conversation_id, least(started_at, now()) AS started_at, shared_messages,
    EXISTS (SELECT FROM insight_facets WHERE session_id = trajectory.conversation_id) AS has_facet,
    observed_revision IS NOT NULL AS was_looked_at
FROM evolution_trajectories trajectory
WHERE observed_revision IS DISTINCT FROM revision AND status = 'done'
ORDER BY started_at DESC
LIMIT $1
