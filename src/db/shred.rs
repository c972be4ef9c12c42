//! Gets erased rows out of the private server's files, where they would stay until their space is reused.

use std::time::Duration;

use chrono::{DateTime, Utc};
use sqlx::{AssertSqlSafe, ConnectOptions};

use super::setup::PRIVATE_NAME;
use super::{Database, sql};
use crate::domain::error::{Error, Result};

/// How long it waits for other transactions, as everything else may be waiting behind it.
const PATIENCE: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_millis(20);

impl Database {
    /// Writes the users' tables anew and drops the old log, if anything was erased since the last time.
    ///
    /// Each table is locked while it is written. An existing server's files, logs and replicas are its operator's.
    pub async fn shred(&self) -> Result<()> {
        let Some((server, _)) = &self.server else { return Ok(()) };
        let latest = sqlx::query_scalar("SELECT max(scrubbed_at) FROM operations.scrubs WHERE NOT is_shredded");
        let Some(latest): Option<DateTime<Utc>> = latest.fetch_one(&self.system).await? else { return Ok(()) };
        let mut superuser = server.connect_options().database(PRIVATE_NAME).connect().await?;
        let now: String =
            sqlx::query_scalar("SELECT pg_current_xact_id()::xid::text").fetch_one(&mut superuser).await?;
        let outlast = async {
            while sqlx::query_scalar(sql!("database/older_transactions")).bind(&now).fetch_one(&mut superuser).await? {
                tokio::time::sleep(LOOK_EVERY).await;
            }
            Result::<()>::Ok(())
        };
        let busy = |_| Error::unavailable("a long transaction can still see the erased rows");
        tokio::time::timeout(PATIENCE, outlast).await.map_err(busy)??;
        let tables = "SELECT string_agg(oid::regclass::text, ', ') FROM pg_class WHERE relforcerowsecurity";
        let tables: String = sqlx::query_scalar(tables).fetch_one(&mut superuser).await?;
        let (patience, rewrite) =
            (format!("SET lock_timeout = {}", PATIENCE.as_millis()), format!("VACUUM FULL {tables}"));
        for step in [&patience, &rewrite, "SELECT pg_switch_wal()", "CHECKPOINT"] {
            sqlx::raw_sql(AssertSqlSafe(step)).execute(&mut superuser).await?;
        }
        let done = sqlx::query("UPDATE operations.scrubs SET is_shredded = true WHERE scrubbed_at <= $1").bind(latest);
        Ok(done.execute(&mut superuser).await.map(drop)?)
    }
}
