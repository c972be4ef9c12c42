-- Makes $2 the cases of skill $1. $3 says that a model wrote those that are new or changed.
-- Counts the cases that name a conversation that is not stored.
WITH given AS (
    SELECT body ->> 'id' AS id, position, body, trajectory.id AS trajectory_id
    FROM jsonb_array_elements($2) WITH ORDINALITY AS element (body, position)
    LEFT JOIN evolution_trajectories trajectory ON conversation_id = body ->> 'conversation_id'
), dropped AS (
    DELETE FROM eval_cases WHERE skill_id = $1 AND id NOT IN (SELECT id FROM given)
), stored AS (
    INSERT INTO eval_cases AS kept (skill_id, id, position, body, trajectory_id, generated)
    SELECT $1, id, position, body, trajectory_id, $3 FROM given
    ON CONFLICT (user_id, skill_id, id) DO UPDATE
    SET position = excluded.position, body = excluded.body, trajectory_id = excluded.trajectory_id,
        generated = kept.generated OR $3 AND kept.body <> excluded.body
)
SELECT count(*) FROM given WHERE body ? 'conversation_id' AND trajectory_id IS NULL
