-- How trials ended, and how long they took
SELECT base_version IS NULL AS first_draft, verdict, count(*) AS trials, round(avg(days), 1) AS mean_days
FROM analytics.trial_outcomes
GROUP BY 1, 2
ORDER BY 1, 2
