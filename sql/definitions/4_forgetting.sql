-- Salted with the id that callers know the user by, so that it still matches after the user was erased and came back.
CREATE OR REPLACE FUNCTION operations.tombstone(external_id text, identity text) RETURNS uuid LANGUAGE sql STABLE
RETURN left(encode(sha256(convert_to(length(external_id) || ':' || external_id || identity, 'UTF8')), 'hex'), 32)::uuid;

-- Tells every home that the repositories of a user have lost text. The lock makes the times follow the order of commits,
-- so a home that has seen one time has seen all before it.
CREATE OR REPLACE FUNCTION operations.announce_scrub(folder_digest uuid) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = public AS $$
    LOCK operations.scrubs IN SHARE ROW EXCLUSIVE MODE;
    INSERT INTO operations.scrubs VALUES (folder_digest, clock_timestamp())
    ON CONFLICT (digest) DO UPDATE SET scrubbed_at = excluded.scrubbed_at, is_shredded = false;
$$;
REVOKE EXECUTE ON FUNCTION operations.announce_scrub FROM PUBLIC;
GRANT EXECUTE ON FUNCTION operations.announce_scrub TO skillmill_app, skillmill_system;
