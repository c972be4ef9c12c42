-- The columns that number their rows, with their tables and sequences.
SELECT attrelid::regclass::text, quote_ident(attname), pg_get_serial_sequence(attrelid::regclass::text, attname)
FROM pg_attribute
JOIN pg_class ON pg_class.oid = attrelid
WHERE attidentity <> '' AND relkind = 'r' AND relnamespace IN ('public'::regnamespace, 'operations'::regnamespace)
    AND has_table_privilege(attrelid, 'DELETE')
