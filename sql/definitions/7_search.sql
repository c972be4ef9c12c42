-- Search over one user's atoms. An index shared by all users would return mostly other people's neighbours, and
-- row-level security keeps text indexes from being used. So it scans small sketches, and checks the best in full.

-- Three bits for each word.
CREATE OR REPLACE FUNCTION word_bits(words text[]) RETURNS bit(2048) LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT coalesce(bit_or(
        (B'1'::bit(2048) >> (hash & 2047)) | (B'1'::bit(2048) >> ((hash >> 10) & 2047))
        | (B'1'::bit(2048) >> ((hash >> 21) & 2047))
    ), B'0'::bit(2048))
    FROM unnest(words) word, hashtext(word) hash
);

-- The best $3 atoms for the vector $1 in space $2. More dimensions give a truer sketch, so fewer candidates are needed.
CREATE OR REPLACE FUNCTION nearest_atoms(vector, text, integer) RETURNS TABLE (id uuid, similarity float8)
LANGUAGE sql STABLE SET plan_cache_mode = force_generic_plan AS $$
    SELECT atom_id, similarity
    FROM (
        SELECT user_id, atom_id FROM atom_sketches
        WHERE space = $2
        ORDER BY least(signs <~> (SELECT binary_quantize($1)), request_signs <~> (SELECT binary_quantize($1)))
        LIMIT greatest(2 * $3, 100000 / vector_dims($1))
    ) near, LATERAL (
        SELECT -least(embedding <#> $1, request_embedding <#> $1) AS similarity FROM atoms
        WHERE atoms.user_id = near.user_id AND atoms.id = near.atom_id OFFSET 0
    ) exact
    ORDER BY similarity DESC, atom_id DESC
    LIMIT $3
$$;

-- Up to $3 atoms that have most of the terms $1 or the literal text $2, with their ranks.
CREATE OR REPLACE FUNCTION atoms_with_words(text[], text, integer) RETURNS TABLE (id uuid, rank bigint)
LANGUAGE sql STABLE SET plan_cache_mode = force_generic_plan AS $$
    WITH with_terms AS MATERIALIZED (
        -- A sketch may claim a word that its atom lacks, so atoms are read in the sketches' order until enough bear it out.
        SELECT matched.*
        FROM (
            -- The Hamming distance is the quick operation. Less the atom's own bits, it is the query's bits less twice
            -- the shared ones. An atom needs more than half of the terms, and each that it lacks costs at most three bits.
            SELECT atom_id FROM atom_sketches
            WHERE cardinality($1) > 0 AND (words <~> (SELECT word_bits($1))) - word_weight
                <= (SELECT (cardinality($1) - 1) / 2 * 6 - bit_count(word_bits($1))::float8)
            ORDER BY (words <~> (SELECT word_bits($1))) - word_weight, atom_id DESC OFFSET 0
        ) likely, LATERAL (
            SELECT id, strpos(lower(intent || ' ' || summary), lower($2)) > 0 AS literal,
                (SELECT count(*) FROM unnest($1) term WHERE term = ANY(keywords)) AS shared
            FROM atoms WHERE id = atom_id OFFSET 0
        ) matched
        WHERE literal OR shared * 2 > cardinality($1)
        LIMIT $3
    )
    SELECT id, rank() OVER (ORDER BY literal DESC, shared DESC)
    FROM (
        TABLE with_terms
        UNION ALL
        -- Part of a word is found only by reading every atom, which is left for when whole words find nothing.
        (SELECT id, true, 0 FROM atoms
        WHERE NOT EXISTS (TABLE with_terms) AND strpos(lower(intent || ' ' || summary), lower($2)) > 0 LIMIT $3)
    ) matched
$$;
