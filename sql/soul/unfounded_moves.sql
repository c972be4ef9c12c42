-- The moves that have lost their last facet with those in $1. A value that the user has set since stands.
SELECT dimension, new_value - old_value, facets
FROM soul_moves own
WHERE facets && $1
    AND NOT EXISTS (SELECT FROM agent_memories WHERE id = ANY(own.facets))
    AND NOT EXISTS (SELECT FROM soul_moves WHERE dimension = own.dimension AND id > own.id AND facets = '{}')
ORDER BY id
