-- The best $5 atoms by reciprocal rank fusion of meaning ($1 in space $2), terms ($3) and the literal text ($4).
WITH by_meaning AS (
    SELECT id, row_number() OVER (ORDER BY similarity DESC) AS rank FROM nearest_atoms($1, $2, $5 * 4) WHERE similarity > 0.35
), with_terms AS MATERIALIZED (
    -- A sketch may claim a word that its atom lacks, so atoms are read in the sketches' order until enough bear it out.
    SELECT matched.*
    FROM (
        SELECT atom_id FROM atom_sketches
        -- An atom needs more than half of the terms, and each that it lacks costs at most three bits.
        WHERE cardinality($3) > 0
            AND bit_count(words & (SELECT word_bits($3))) >= (SELECT bit_count(word_bits($3)) - (cardinality($3) - 1) / 2 * 3)
        ORDER BY bit_count(words & (SELECT word_bits($3))) DESC, atom_id DESC OFFSET 0
    ) likely, LATERAL (
        SELECT id, strpos(lower(intent || ' ' || summary), lower($4)) > 0 AS literal,
            (SELECT count(*) FROM unnest($3::text[]) term WHERE term = ANY(keywords)) AS shared
        FROM atoms WHERE id = atom_id OFFSET 0
    ) matched
    WHERE literal OR shared * 2 > cardinality($3)
    LIMIT 50 + $5 * 4
), by_words AS (
    SELECT id, rank() OVER (ORDER BY literal DESC, shared DESC) AS rank
    FROM (
        TABLE with_terms
        UNION ALL
        -- Part of a word is found only by reading every atom, which is left for when whole words find nothing.
        (SELECT id, true, 0 FROM atoms
        WHERE NOT EXISTS (TABLE with_terms) AND strpos(lower(intent || ' ' || summary), lower($4)) > 0 LIMIT $5)
    ) matched
)
SELECT id
FROM by_meaning FULL JOIN by_words USING (id)
ORDER BY coalesce(1.0 / (60 + by_meaning.rank), 0) + coalesce(1.0 / (59 + by_words.rank), 0) DESC, id DESC
LIMIT $5
