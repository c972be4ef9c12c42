-- The latest $1 learned conversations that have no facet, and have changed since they were last looked at for one.
SELECT id, conversation_id, least(started_at, now()) AS started_at, shared_messages
FROM evolution_trajectories trajectory
WHERE observed_revision IS DISTINCT FROM revision AND status = 'done'
    AND NOT EXISTS (SELECT FROM insight_facets WHERE session_id = trajectory.conversation_id)
ORDER BY started_at DESC
LIMIT $1
