-- Additions to the tables that apalis makes.

-- A key joins requests for the same work only while that work has not started.
CREATE FUNCTION release_job_key() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.idempotency_key := NULL;
    RETURN NEW;
END $$;

CREATE TRIGGER release_key BEFORE UPDATE OF status ON apalis.jobs
    FOR EACH ROW WHEN (NEW.status <> 'Pending') EXECUTE FUNCTION release_job_key();

CREATE INDEX unfinished_jobs_by_user ON apalis.jobs ((metadata -> 'user'), job_type, priority) WHERE status <> 'Done';
CREATE INDEX running_jobs ON apalis.jobs (job_type) WHERE status IN ('Queued', 'Running');
CREATE INDEX finished_projections ON apalis.jobs (done_at) WHERE job_type = 'project';

-- Jobs carry ids only. The app role adds them in the transaction of their cause.
GRANT USAGE ON SCHEMA apalis TO skillmill_app, skillmill_system;
GRANT SELECT, INSERT, UPDATE (run_at) ON apalis.jobs TO skillmill_app;
GRANT SELECT, INSERT, UPDATE, DELETE ON apalis.jobs, apalis.workers TO skillmill_system;

-- A connection that acts for one user sees only that user's jobs, so a worker on it takes no others.
ALTER TABLE apalis.jobs ENABLE ROW LEVEL SECURITY;
CREATE POLICY one_user ON apalis.jobs TO skillmill_app USING (metadata -> 'user' = acting_user()::text);
CREATE POLICY all_users ON apalis.jobs TO skillmill_system
    USING (acting_user() IS NULL OR metadata -> 'user' = acting_user()::text);
