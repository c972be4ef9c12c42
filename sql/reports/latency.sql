-- Seconds from submission to done, by day
SELECT processed_at::date AS day, count(*) AS conversations,
    percentile_disc(0.5) WITHIN GROUP (ORDER BY seconds) AS median,
    percentile_disc(0.99) WITHIN GROUP (ORDER BY seconds) AS p99
FROM analytics.pipeline_latency
GROUP BY 1
ORDER BY 1 DESC
