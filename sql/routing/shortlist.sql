-- The few skills nearest to each of the atoms $1, so that routing does not grow with the library.
-- Normalising changes no vector. It has each read from its toast table once, and not for every pair.
WITH in_space AS MATERIALIZED (
    SELECT id, l2_normalize(embedding) AS embedding FROM user_skills WHERE space = $2 AND merged_into IS NULL
)
SELECT id, name, description, state, version, edited, stays_apart, deleted_at IS NOT NULL AS deleted
FROM user_skills
WHERE id IN (
    SELECT nearest.id
    FROM (SELECT l2_normalize(embedding) AS embedding FROM atoms WHERE id = ANY($1) AND space = $2 OFFSET 0) atom,
        LATERAL (SELECT id FROM in_space ORDER BY embedding <#> atom.embedding LIMIT 8) nearest
)
ORDER BY id
