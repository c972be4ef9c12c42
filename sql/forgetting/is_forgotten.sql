-- Whether any of the ids and hashes of text $1 is that of a forgotten conversation.
WITH wanted AS (
    SELECT ARRAY(SELECT operations.tombstone(external_id, identity) FROM user_evolution_config, unnest($1::text[]) identity) AS digests
)
SELECT EXISTS (SELECT FROM tombstones WHERE digest = ANY(digests))
    OR EXISTS (SELECT FROM operations.tombstones WHERE digest = ANY(digests))
FROM wanted
