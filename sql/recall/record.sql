WITH woken AS (UPDATE user_skills SET idle_since = NULL WHERE id = $1 AND idle_since IS NOT NULL)
INSERT INTO skill_uses AS known (skill_id, conversation_id, version, trial, requests)
VALUES ($1, $2, $3, $4, ARRAY[$5::uuid])
ON CONFLICT (user_id, skill_id, conversation_id, version) DO UPDATE
SET requests = known.requests || excluded.requests
WHERE NOT known.requests @> excluded.requests AND cardinality(known.requests) < 100
