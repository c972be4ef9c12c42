-- Gives the atoms $2 their vectors ($3 and $4) in space $1, and their sketches.
WITH embedded AS (
    UPDATE atoms
    SET space = $1, embedding = new.embedding, request_embedding = new.request_embedding, error = NULL,
        state = CASE
            WHEN atoms.space IS NOT NULL THEN state
            WHEN small_talk THEN 'routed'
            ELSE 'indexed'
        END
    FROM unnest($2::uuid[], $3::vector[], $4::vector[]) AS new (id, embedding, request_embedding)
    WHERE atoms.id = new.id AND atoms.id = ANY($2)
    RETURNING atoms.id, binary_quantize(new.embedding) AS signs, binary_quantize(new.request_embedding) AS request_signs,
        word_bits(keywords) AS words
)
INSERT INTO atom_sketches (atom_id, space, signs, request_signs, words, word_weight)
SELECT id, $1, signs, request_signs, words, bit_count(words) FROM embedded
ON CONFLICT (user_id, atom_id) DO UPDATE SET space = $1, signs = excluded.signs, request_signs = excluded.request_signs
