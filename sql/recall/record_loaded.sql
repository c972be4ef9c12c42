-- Records that trajectory $1 loaded the skill named $2 from a folder, for request $3. That was the version installed
-- last before then. Failing that, it was the one imported by then, or else the first that was imported or installed.
WITH loaded AS (
    SELECT skill.id, trajectory.conversation_id, trajectory.started_at, coalesce((
        SELECT version FROM skill_installs WHERE skill_id = skill.id AND installed_at <= trajectory.started_at
        ORDER BY version DESC LIMIT 1
    ), (
        SELECT version FROM skill_versions WHERE skill_id = skill.id AND source = 'imported'
        ORDER BY CASE WHEN created_at <= trajectory.started_at THEN -version ELSE version END LIMIT 1
    ), (
        SELECT min(version) FROM skill_installs WHERE skill_id = skill.id
    )) AS version
    FROM user_skills skill, evolution_trajectories trajectory
    WHERE skill.name = $2 AND trajectory.id = $1
), woken AS (
    UPDATE user_skills SET idle_since = NULL
    WHERE idle_since IS NOT NULL AND id IN (SELECT id FROM loaded WHERE started_at > now() - interval '30 days')
)
INSERT INTO skill_uses AS known (skill_id, conversation_id, version, from_folder, requests, used_at)
SELECT id, conversation_id, version, true, ARRAY[$3::uuid], least(started_at, now())
FROM loaded
WHERE version IS NOT NULL
ON CONFLICT (user_id, skill_id, conversation_id, version) DO UPDATE
SET requests = known.requests || excluded.requests
WHERE NOT known.requests @> excluded.requests AND cardinality(known.requests) < 100
