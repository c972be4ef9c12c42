-- Every version of every skill, and what it was built on
SELECT skill, version, parent, source, is_served, withdrawn, created_at
FROM analytics.version_lineage
ORDER BY user_id, skill, version
