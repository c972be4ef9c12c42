-- The tables that have doubled since their statistics were taken.
SELECT oid::regclass::text
FROM pg_class
WHERE relkind = 'r' AND relrowsecurity AND pg_relation_size(oid) / 8192 >= 2 * relpages + 3
