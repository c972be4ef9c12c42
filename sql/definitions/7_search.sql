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

-- More dimensions give a truer sketch, so fewer candidates are needed.
CREATE OR REPLACE FUNCTION nearest_atoms(query vector, space text, wanted integer)
RETURNS TABLE (id uuid, similarity float8) LANGUAGE sql STABLE AS $$
    SELECT atom_id, similarity
    FROM (
        SELECT user_id, atom_id FROM atom_sketches
        WHERE atom_sketches.space = $2
        ORDER BY least(signs <~> (SELECT binary_quantize($1)), request_signs <~> (SELECT binary_quantize($1)))
        LIMIT greatest(2 * $3, 100000 / vector_dims($1))
    ) near, LATERAL (
        SELECT -least(embedding <#> $1, request_embedding <#> $1) AS similarity FROM atoms
        WHERE atoms.user_id = near.user_id AND atoms.id = near.atom_id OFFSET 0
    ) exact
    ORDER BY similarity DESC
    LIMIT $3
$$;
