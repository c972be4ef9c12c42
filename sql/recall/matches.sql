-- Every served skill that project $4 may use, with its match to a request's meaning ($1 in space $2) and terms ($3).
SELECT id, name, version, project, examples,
    CASE WHEN recall_space = $2 THEN -(recall_embedding <#> $1)::real END AS meaning,
    (SELECT coalesce(jsonb_object_agg(term, keywords -> term), '{}') FROM unnest($3::text[]) term WHERE keywords ? term) AS keywords
FROM user_skills
WHERE state <> 'baby' AND merged_into IS NULL AND deleted_at IS NULL
    AND (project IS NULL OR $4::text IS NULL OR project = $4)
ORDER BY id
