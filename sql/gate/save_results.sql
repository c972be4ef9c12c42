INSERT INTO eval_results (skill_id, version, results, arms, coverage) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (user_id, skill_id, version) DO UPDATE SET results = $3, arms = $4, coverage = $5, ran_at = now()
