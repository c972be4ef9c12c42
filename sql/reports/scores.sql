-- How the tasks went that each version was served for
SELECT skill, version, uses, scored, mean_score, deviation
FROM analytics.scores_by_version
ORDER BY user_id, skill, version
