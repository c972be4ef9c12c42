-- Those of the lines $1 that forgetting has taken out of a skill.
SELECT line FROM user_evolution_config, unnest($1::text[]) line
WHERE EXISTS (SELECT FROM tombstones WHERE digest = operations.tombstone(external_id, 'line:' || line))
