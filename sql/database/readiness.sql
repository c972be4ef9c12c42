-- Whether the one-time set-up has been done, and who could do it.
SELECT
    (SELECT count(*) = 3 FROM pg_extension WHERE extname IN ('vector', 'hstore', 'pgcrypto'))
    AND (
        SELECT count(*) = 3 FROM pg_roles
        WHERE rolname IN ('skillmill_app', 'skillmill_system', 'skillmill_analyst') AND pg_has_role(oid, 'MEMBER')
    )
    AND has_database_privilege(current_database(), 'CREATE')
    AND NOT has_database_privilege('public', current_database(), 'CONNECT')
    AND has_schema_privilege('public', 'CREATE') AS is_ready,
    current_setting('is_superuser')::boolean AS is_superuser,
    quote_ident(current_user) AS owner,
    quote_ident(current_database()) AS database
