-- The few skills nearest to each of the atoms $1, so that routing does not grow with the library.
WITH in_space AS MATERIALIZED (
    SELECT id, embedding FROM user_skills WHERE space = $2 AND merged_into IS NULL
)
SELECT id, name, description, state, version, edited, deleted_at IS NOT NULL AS deleted
FROM user_skills
WHERE id IN (
    SELECT nearest.id
    FROM atoms atom, LATERAL (SELECT id FROM in_space ORDER BY embedding <#> atom.embedding LIMIT 8) nearest
    WHERE atom.id = ANY($1) AND atom.space = $2
)
ORDER BY id
