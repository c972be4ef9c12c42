SELECT id, trajectory_id, NULL::uuid AS skill_id, embedding, request_embedding, terms
FROM atoms
WHERE state = 'routed' AND NOT small_talk AND space = $1
ORDER BY id DESC
LIMIT $2
