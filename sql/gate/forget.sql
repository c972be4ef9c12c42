-- Deletes the results that hold a case from the conversations $1. The cases themselves go with their trajectory.
-- The skills $2 have lost rules, which any of their outputs and generated cases may repeat.
WITH cases AS (
    DELETE FROM eval_cases WHERE skill_id = ANY($2) AND generated
)
DELETE FROM eval_results
WHERE skill_id = ANY($2)
    OR EXISTS (SELECT FROM jsonb_array_elements(results -> 'cases') body WHERE body ->> 'conversation_id' = ANY($1))
