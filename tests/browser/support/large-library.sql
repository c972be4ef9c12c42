-- 500 skills, born over 250 days. Of each ten, two are babies, one is on trial and one is frozen.
INSERT INTO user_skills (id, name, description, category, tags, state, version, created_at, updated_at)
SELECT gen_random_uuid(), concat_ws('-', verb, kind, thing), format('%s the %s %s. Use when the user asks for that.', initcap(verb), kind, thing),
    (ARRAY['coding', 'coding', 'coding', 'data', 'data', 'writing', 'reports', 'research', 'automation', 'services', ''])[1 + n % 11],
    ARRAY[verb, thing], state, CASE WHEN state <> 'baby' THEN 1 END, born, born
FROM (
    SELECT *, row_number() OVER (ORDER BY md5(verb || kind || thing))::integer AS n
    FROM unnest(ARRAY['review', 'draft', 'clean', 'export', 'summarise', 'fix', 'plan', 'translate', 'check', 'archive']) verb,
        unnest(ARRAY['weekly', 'customer', 'internal', 'quarterly', 'international-partner']) kind,
        unnest(ARRAY['invoices', 'notes', 'tests', 'emails', 'budgets', 'slides', 'tickets', 'logs', 'orders', 'surveys']) thing
) named, LATERAL (
    SELECT CASE n % 10 WHEN 0 THEN 'baby' WHEN 5 THEN 'baby' WHEN 3 THEN 'staging' WHEN 7 THEN 'frozen' ELSE 'main' END AS state,
        now() - n * interval '12 hours' AS born
) life;

INSERT INTO skill_versions (skill_id, version, parent, source, files, message, created_at)
SELECT id, number, nullif(number - 1, 0), 'learned', jsonb_build_object('SKILL.md', format(
    E'---\nname: %s\ndescription: %s\n---\n\n# %1$s\n\n## Steps\n\n1. Ask what it is for.\n2. Check it %s times.\n', name, description, number + 1
)), 'Learned.', created_at
FROM user_skills, generate_series(1, CASE state WHEN 'baby' THEN 0 WHEN 'staging' THEN 2 ELSE 1 END) number;

INSERT INTO skill_trials (skill_id, version, base_version) SELECT id, 2, 1 FROM user_skills WHERE state = 'staging';

INSERT INTO skill_evolution_events (skill_id, event_type, description, version_after, created_at)
SELECT id, 'created', 'Version 1 was published.', 1, created_at FROM user_skills WHERE state <> 'baby' ORDER BY created_at;
