//! Learning from a file that a user sends, and watching that happen.

use std::fs::File;
use std::path::Path;
use std::pin::pin;

use chrono::{DateTime, Utc};
use futures::{Stream, TryStreamExt};
use serde::Serialize;
use tokio::io::AsyncWriteExt;
use tokio::sync::Semaphore;
use utoipa::ToSchema;

use crate::db::queue::Job;
use crate::db::sql;
use crate::domain::error::{Context, Error, Result};
use crate::domain::ids::UserId;
use crate::engine::Engine;
use crate::engine::learn::files::{self, Sources};
use crate::engine::learn::report;
use crate::models::private_scratch;

const FOLDER: &str = ".skillmill-upload-";
const MAX_NAME_BYTES: usize = 200;
const PROBLEMS_SHOWN: usize = 20;
/// Storing a file holds a database connection throughout, and other requests need the rest.
static STORING: Semaphore = Semaphore::const_new(2);

#[derive(Debug, Serialize, ToSchema)]
pub struct Uploaded {
    /// Pass it as `since` to follow the learning.
    pub started_at: DateTime<Utc>,
    pub new: u64,
    pub updated: u64,
    pub unchanged: u64,
    /// Forgotten earlier, or excluded by the settings.
    pub left_out: u64,
    pub problem_count: usize,
    /// The first of the lines and files that could not be read.
    pub problems: Vec<String>,
}

#[derive(Debug, Serialize, sqlx::FromRow, ToSchema)]
pub struct LearningProgress {
    pub conversations: i64,
    pub read: i64,
    pub learned: i64,
    pub failed: i64,
    pub tasks: i64,
    /// The served skills that were born or changed.
    pub skills: Vec<String>,
    /// The user's jobs that are running or about to.
    #[sqlx(skip)]
    pub jobs: i64,
    /// The paused queue or the limit that holds them back.
    #[sqlx(skip)]
    pub waits_for: Option<String>,
}

/// The file is on disk, where only this account can read it, just until its conversations are stored.
pub async fn upload(
    engine: &Engine,
    user: UserId,
    name: &str,
    content: impl Stream<Item = Result<impl AsRef<[u8]>>>,
) -> Result<Uploaded> {
    if name.len() > MAX_NAME_BYTES
        || name.contains(char::is_control)
        || Path::new(name).file_name() != Some(name.as_ref())
    {
        return Err(Error::usage(format!("name is a file's name of up to {MAX_NAME_BYTES} bytes, without its folder")));
    }
    let folder = private_scratch(FOLDER).tempdir_in(&engine.home).context("receiving an upload")?;
    let _claim =
        File::open(folder.path()).and_then(|claim| claim.lock().map(|()| claim)).context("receiving an upload")?;
    let path = folder.path().join(name);
    receive(content, &path, engine.settings.cockpit.max_upload_bytes).await?;

    let _turn = STORING.acquire().await.context("waiting for other uploads")?;
    let started_at = report::now(engine, user).await?;
    let mut sources = Sources::new(vec![path], engine.settings.exclude.clone(), None);
    sources.shows_progress = false;
    let ingested = files::ingest(engine, user, &sources, false).await?;
    let problem_count = ingested.problems.len();
    let here = format!("{}{}", folder.path().display(), std::path::MAIN_SEPARATOR);
    let problems = ingested.problems.iter().take(PROBLEMS_SHOWN).map(|problem| problem.to_string().replace(&here, ""));
    let problems: Vec<String> = problems.collect();
    if ingested.conversations() == 0 {
        return Err(Error::invalid(problems.first().map_or("the file holds no conversation", String::as_str)));
    }
    if ingested.new + ingested.updated > 0 {
        let mut tx = engine.db.begin(user).await?;
        tx.enqueue(Job::Observe).await?;
        tx.commit().await?;
    }
    let (new, updated, unchanged) = (ingested.new, ingested.updated, ingested.unchanged);
    let left_out = ingested.forgotten + ingested.excluded;
    Ok(Uploaded { started_at, new, updated, unchanged, left_out, problem_count, problems })
}

/// Removes what killed processes were receiving, which still holds its secrets.
pub fn remove_abandoned(home: &Path) {
    let entries = home.read_dir().into_iter().flatten().flatten();
    for folder in
        entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(FOLDER)).map(|entry| entry.path())
    {
        // Its process locks it before it puts the file in.
        let has_file = folder.read_dir().is_ok_and(|mut files| files.next().is_some());
        if has_file && File::open(&folder).is_ok_and(|claim| claim.try_lock().is_ok()) {
            drop(std::fs::remove_dir_all(folder));
        }
    }
}

async fn receive(content: impl Stream<Item = Result<impl AsRef<[u8]>>>, path: &Path, limit: u64) -> Result<()> {
    let mut file = tokio::fs::File::create(path).await.context("receiving an upload")?;
    let (mut content, mut size) = (pin!(content), 0);
    while let Some(chunk) = content.try_next().await? {
        size += chunk.as_ref().len() as u64;
        if size > limit {
            return Err(Error::too_large(format!("an upload may have at most {limit} bytes")));
        }
        file.write_all(chunk.as_ref()).await.context("receiving an upload")?;
    }
    file.flush().await.context("receiving an upload")
}

pub async fn progress(engine: &Engine, user: UserId, since: DateTime<Utc>) -> Result<LearningProgress> {
    // Asked first: once no job is left, the figures after it are final.
    let due = engine.queue.due(user).await?;
    let progress = sqlx::query_as(sql!("cockpit/progress")).bind(since);
    Ok(LearningProgress {
        jobs: due.iter().map(|due| due.count).sum(),
        waits_for: due.into_iter().find_map(|due| due.obstacle),
        ..progress.fetch_one(&mut *engine.db.begin(user).await?).await?
    })
}
