UPDATE atoms
SET space = $1, embedding = new.embedding, request_embedding = new.request_embedding, error = NULL,
    state = CASE
        WHEN atoms.space IS NOT NULL THEN state
        WHEN small_talk THEN 'routed'
        ELSE 'indexed'
    END
FROM unnest($2::uuid[], $3::vector[], $4::vector[]) AS new (id, embedding, request_embedding)
WHERE atoms.id = new.id
