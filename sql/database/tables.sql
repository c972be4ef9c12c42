-- The tables that hold state, each after those that it refers to, and whether its rows belong to users.
SELECT oid::regclass::text AS name, relrowsecurity
FROM pg_class
WHERE relkind = 'r' AND relpersistence = 'p' AND (
    relnamespace = 'operations'::regnamespace
    OR EXISTS (SELECT FROM pg_policy WHERE polrelid = pg_class.oid AND 'skillmill_system'::regrole = ANY(polroles))
        AND relnamespace = 'public'::regnamespace
)
ORDER BY oid
