-- Two served skills whose tasks score under $1 on average, and the two babies that are nearest to a draft.
WITH skills AS (
    SELECT name AS skill, coalesce(nullif(skill.category, ''), 'other') AS category, skill.state,
        avg(score)::float8 AS score, sum(weight) AS weight, count(DISTINCT link.trajectory_id) AS conversations,
        (array_agg(intent ORDER BY weight DESC, atom.id))[1] AS example
    FROM user_skills skill
    JOIN skill_trajectory_links link ON link.skill_id = skill.id
    JOIN atoms atom ON atom.id = link.atom_id
    WHERE deleted_at IS NULL AND merged_into IS NULL
    GROUP BY name, skill.category, skill.state
)
(SELECT 'struggling' AS kind, * FROM skills WHERE state IN ('main', 'staging') AND score < $1 ORDER BY score, skill LIMIT 2)
UNION ALL
(SELECT 'unripe', * FROM skills WHERE state = 'baby' ORDER BY conversations DESC, weight DESC, skill LIMIT 2)
