-- Adds skill $1 as its repository describes it ($5). Without their evidence, its lines are the user's own.
INSERT INTO user_skills (id, name, description, version, edited, state, project, deleted_at)
VALUES ($1, $2, $3, $4, true, CASE WHEN ($5::jsonb -> 'frozen')::boolean THEN 'frozen' ELSE 'main' END, $5 ->> 'project',
    ($5 ->> 'deleted_at')::timestamptz)
ON CONFLICT DO NOTHING
