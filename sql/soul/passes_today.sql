-- The snapshots of one pass share their transaction, and so their time. What the user does by hand is no pass.
SELECT count(DISTINCT created_at)
FROM evolution_snapshots
WHERE trigger NOT IN ('approval', 'rollback', 'edit', 'forgetting', 'recovered')
    AND (created_at AT TIME ZONE 'UTC')::date = (now() AT TIME ZONE 'UTC')::date
