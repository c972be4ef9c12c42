-- Reciprocal rank fusion of meaning ($1 in space $2), terms ($3) and the literal text ($4).
-- One user's vectors are scanned exactly: a shared index would return other users' neighbours and lose these.
WITH by_meaning AS (
    SELECT id, row_number() OVER (ORDER BY similarity DESC) AS rank
    FROM (
        SELECT id, CASE WHEN space = $2 THEN -least(embedding <#> $1, request_embedding <#> $1) END AS similarity
        FROM atoms WHERE space = $2 ORDER BY similarity DESC LIMIT $5 * 4
    ) nearest
    WHERE similarity > 0.35
), by_words AS (
    SELECT id, literal, rank() OVER (ORDER BY literal DESC, shared DESC) AS rank
    FROM (
        SELECT id, strpos(lower(intent || ' ' || summary), lower($4)) > 0 AS literal,
            CASE WHEN keywords && $3 THEN (SELECT count(*) FROM unnest($3::text[]) term WHERE term = ANY(keywords)) ELSE 0 END AS shared
        FROM atoms
    ) matched
    WHERE literal OR shared * 2 > cardinality($3)
)
SELECT id
FROM by_meaning FULL JOIN by_words USING (id)
ORDER BY coalesce(1.0 / (60 + by_meaning.rank), 0) + coalesce(1.0 / (59 + by_words.rank), 0) DESC, id DESC
LIMIT $5
