//! Brings what was forgotten, purged or erased off the disk of every home, including one that was offline then.
//!
//! A folder is removed only on the word of the database, and never because the database does not know its user: that
//! folder may be all that is left of a lost database.

use chrono::{DateTime, Utc};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{time_in, users_with_folders};
use crate::domain::error::{Error, OnDisk, Result};
use crate::domain::ids::{UserId, fingerprint};
use crate::engine::Engine;
use crate::engine::cockpit::upload;
use crate::engine::skills::projection::project_all;

/// Holds the time of the last scrub that this home has done.
const MARKER: &str = ".scrubbed";

/// It blocks other announcements until the transaction ends, so it comes last in it.
pub(in crate::engine) async fn announce(connection: &mut PgConnection, user: UserId) -> Result<()> {
    sqlx::query("SELECT operations.announce_scrub($1)").bind(digest(user)).execute(connection).await?;
    Ok(())
}

pub(in crate::engine) async fn was_announced(connection: &mut PgConnection, user: UserId) -> Result<bool> {
    let find = sqlx::query_scalar("SELECT EXISTS (SELECT FROM operations.scrubs WHERE digest = $1)");
    Ok(find.bind(digest(user)).fetch_one(connection).await?)
}

fn digest(user: UserId) -> Uuid {
    fingerprint(user.0.as_bytes())
}

pub async fn catch_up(engine: &Engine) -> Result<()> {
    upload::remove_abandoned(&engine.home);
    let users = engine.home.join("users");
    let done: Option<DateTime<Utc>> = time_in(&users.join(MARKER));
    let news =
        "SELECT array_agg(digest), max(scrubbed_at) FROM operations.scrubs WHERE (scrubbed_at > $1) IS NOT FALSE";
    let (digests, latest): (Option<Vec<Uuid>>, Option<DateTime<Utc>>) =
        sqlx::query_as(news).bind(done).fetch_one(&mut *engine.db.begin_for_all_users().await?).await?;
    let Some((digests, latest)) = digests.zip(latest).filter(|_| users.exists()) else { return Ok(()) };
    let doing = format!("scrubbing {}", users.display());
    let mut scrubbed = Ok(());
    // One folder that cannot be written keeps no other user's text on the disk.
    for user in users_with_folders(engine)?.into_iter().filter(|user| digests.contains(&digest(*user))) {
        scrubbed = scrubbed.and(scrub(engine, user).await);
    }
    scrubbed.and_then(|()| std::fs::write(users.join(MARKER), latest.to_rfc3339()).on_disk(&doing))
}

async fn scrub(engine: &Engine, user: UserId) -> Result<()> {
    let exists = sqlx::query_scalar("SELECT EXISTS (SELECT FROM user_evolution_config)");
    if exists.fetch_one(&mut *engine.db.begin(user).await?).await? {
        return project_all(engine, user).await.map(drop);
    }
    let folder = engine.user_folder(user);
    match std::fs::remove_dir_all(&folder) {
        // Another process of this home may have been first.
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        removed => removed.on_disk(format!("removing {}", folder.display())),
    }
}

/// For an erasure that the database has done, and this disk has not.
pub(in crate::engine) fn still_on_disk(error: Error) -> Error {
    Error::unavailable(format!("it is erased from the database, but not yet from this disk: {error}"))
        .with_hint("A running worker, or the next command, finishes that once the cause is gone.")
}
