CREATE EXTENSION IF NOT EXISTS vector;
CREATE EXTENSION IF NOT EXISTS hstore;
CREATE EXTENSION IF NOT EXISTS pgcrypto;
DO $$
DECLARE role text;
BEGIN
    FOREACH role IN ARRAY ARRAY['skillmill_app', 'skillmill_system', 'skillmill_analyst'] LOOP
        IF to_regrole(role) IS NULL THEN EXECUTE format('CREATE ROLE %I NOLOGIN', role); END IF;
    END LOOP;
END $$;
GRANT skillmill_app, skillmill_system, skillmill_analyst TO :owner;
-- The roles belong to the whole server, so the owner of another database could take them in this one.
REVOKE CONNECT ON DATABASE :database FROM PUBLIC;
GRANT CONNECT, CREATE ON DATABASE :database TO :owner;
GRANT CREATE ON SCHEMA public TO :owner;
GRANT USAGE ON SCHEMA public TO skillmill_app, skillmill_system, skillmill_analyst;
