-- Uses over the last 30 days. The newest skills get the most, and every seventh gets none.
INSERT INTO skill_uses (skill_id, conversation_id, version, requests, used_at)
SELECT id, 'use-' || use, version, '{}', now() - abs(hashtext(name || use) % 690) * interval '1 hour'
FROM (SELECT *, row_number() OVER (ORDER BY created_at DESC, name) AS rank FROM user_skills WHERE state <> 'baby') skill,
    generate_series(1, (skill.rank % 7 <> 0)::integer * (3 + 60 / skill.rank::integer)) use;
