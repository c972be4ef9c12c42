-- Four conversations for each skill, each with a task that is evidence for both of the skill's steps.
CREATE TEMPORARY TABLE tasks ON COMMIT DROP AS
SELECT gen_random_uuid() AS id, skill.id AS skill_id, name, category, created_at, number
FROM user_skills skill, generate_series(1, 4) number;

INSERT INTO evolution_trajectories (id, conversation_id, status, started_at, created_at, processed_at)
SELECT id, name || number, 'done', created_at, created_at, created_at FROM tasks;

INSERT INTO atoms (
    id, trajectory_id, start_message, end_message, intent, summary, tags, category, score, weight, small_talk,
    lessons, passages, terms, keywords, turns, state
)
SELECT id, id, 0, 2, name, name, '{}', category, 4 + number, 5, false, '[]', '[]', '{}', '{}', '{}', 'routed' FROM tasks;

INSERT INTO skill_trajectory_links (atom_id, skill_id, trajectory_id, fresh) SELECT id, skill_id, id, false FROM tasks;

INSERT INTO skill_rules (id, skill_id, kind, text)
SELECT gen_random_uuid(), id, 'step', step FROM user_skills, unnest(ARRAY['Ask what it is for.', 'Check it 2 times.']) step;

INSERT INTO rule_evidence (rule_id, trajectory_id, position, atom_id, quote)
SELECT rule.id, tasks.id, 0, tasks.id, text FROM skill_rules rule JOIN tasks USING (skill_id);
