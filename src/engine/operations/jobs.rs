//! The queue as an operator sees and steers it.

use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::db::queue::{DECLARATIONS, off_peak_kinds};
use crate::db::sql;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::page::{Page, Window};
use crate::engine::Engine;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, sqlx::Type, clap::ValueEnum, ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum JobState {
    Waiting,
    Running,
    Failed,
    Cancelled,
    Done,
}

/// An unknown field is refused, since passing over it would widen a retry or a cancellation.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct JobFilter {
    pub state: Option<JobState>,
    /// The name of a queue, such as `read`.
    pub kind: Option<String>,
    pub user: Option<String>,
}

#[derive(Debug, Serialize, sqlx::FromRow, ToSchema)]
pub struct ListedJob {
    pub id: String,
    pub kind: String,
    pub state: JobState,
    /// Null for a job that concerns all users.
    pub user: Option<String>,
    /// The ids of what it works on.
    #[schema(value_type = Object)]
    pub subject: serde_json::Value,
    pub attempts: i32,
    pub max_attempts: i32,
    /// The earliest time of its next run.
    pub run_at: DateTime<Utc>,
    pub done_at: Option<DateTime<Utc>>,
    pub last_error: Option<String>,
    /// The limit, paused key, paused queue or night that holds it back.
    pub waits_for: Option<String>,
}

#[derive(Debug, Serialize, sqlx::FromRow, ToSchema)]
pub struct QueueStatus {
    pub kind: String,
    pub paused: bool,
    pub waiting: i64,
    pub running: i64,
    pub failed: i64,
    /// Since when its oldest job could have run.
    pub due_since: Option<DateTime<Utc>>,
    /// The processes that take its jobs.
    pub workers: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Affected {
    pub jobs: i64,
}

impl JobFilter {
    /// A slip in a filter must not pass for an empty queue.
    async fn check(&self, engine: &Engine) -> Result<()> {
        self.kind.as_deref().map(require_kind).transpose()?;
        match &self.user {
            Some(user) => engine.db.known_user(user).await.map(drop),
            None => Ok(()),
        }
    }
}

fn require_kind(kind: &str) -> Result<()> {
    let unknown =
        || Error::not_found(format!("there is no queue {kind:?}; there are {}", DECLARATIONS.keys().join(", ")));
    DECLARATIONS.get(kind).map(drop).ok_or_else(unknown)
}

/// Newest first. Without a state, those that are done are left out.
pub async fn list(engine: &Engine, filter: &JobFilter, window: &Window) -> Result<Page<ListedJob>> {
    filter.check(engine).await?;
    Ok(window.page(load(engine, None, filter, window).await?, |last| last.id.clone()))
}

pub async fn show(engine: &Engine, id: &str) -> Result<ListedJob> {
    let found = load(engine, Some(id), &JobFilter::default(), &Window::default()).await?.pop();
    found.ok_or_else(|| {
        Error::not_found(format!("there is no job {id:?}")).with_hint("`skillmill jobs list` shows the ids.")
    })
}

async fn load(engine: &Engine, id: Option<&str>, filter: &JobFilter, window: &Window) -> Result<Vec<ListedJob>> {
    let list = sqlx::query_as(sql!("jobs/list")).bind(id).bind(filter.state).bind(&filter.kind).bind(&filter.user);
    let held = off_peak_kinds().filter(|_| engine.settings.night.hold).collect_vec();
    Ok(list.bind(window.rows()).bind(&window.cursor).bind(held).fetch_all(&engine.queue.pool).await?)
}

pub async fn retry(engine: &Engine, id: &str) -> Result<Affected> {
    let job = show(engine, id).await?;
    require_one(&job, engine.queue.retry(std::slice::from_ref(&job.id), None).await?)
}

/// Without a state: the failed jobs, and those that wait because of an error, a limit or a paused key.
pub async fn retry_all(engine: &Engine, filter: &JobFilter) -> Result<Affected> {
    filter.check(engine).await?;
    let stalled = sqlx::query_scalar(sql!("jobs/stalled")).bind(filter.state).bind(&filter.kind).bind(&filter.user);
    Ok(Affected { jobs: engine.queue.retry(&stalled.fetch_all(&engine.queue.pool).await?, None).await? })
}

pub async fn cancel(engine: &Engine, id: &str) -> Result<Affected> {
    require_one(&show(engine, id).await?, cancel_matching(engine, Some(id), &JobFilter::default()).await?)
}

/// Jobs that are running are left to finish.
pub async fn cancel_all(engine: &Engine, filter: &JobFilter) -> Result<Affected> {
    filter.check(engine).await?;
    Ok(Affected { jobs: cancel_matching(engine, None, filter).await? })
}

async fn cancel_matching(engine: &Engine, id: Option<&str>, filter: &JobFilter) -> Result<i64> {
    let cancel =
        sqlx::query_scalar(sql!("jobs/cancel")).bind(id).bind(filter.state).bind(&filter.kind).bind(&filter.user);
    Ok(cancel.fetch_one(&engine.queue.pool).await?)
}

fn require_one(job: &ListedJob, jobs: i64) -> Result<Affected> {
    let state = if job.state == JobState::Waiting { JobState::Running } else { job.state };
    let too_late = || Error::new(ErrorKind::Conflict, format!("the job is {state:?}").to_lowercase());
    (jobs == 1).then_some(Affected { jobs }).ok_or_else(too_late)
}

pub async fn queues(engine: &Engine) -> Result<Vec<QueueStatus>> {
    let kinds = DECLARATIONS.keys().copied().collect_vec();
    Ok(sqlx::query_as(sql!("jobs/queues")).bind(kinds).fetch_all(&engine.queue.pool).await?)
}

/// A paused queue hands out no job, to any worker. With no `kind`, this concerns all queues.
pub async fn set_paused(engine: &Engine, kind: Option<&str>, paused: bool) -> Result<Vec<QueueStatus>> {
    kind.map(require_kind).transpose()?;
    let kinds = DECLARATIONS.keys().copied().filter(|known| kind.is_none_or(|kind| kind == *known)).collect_vec();
    let change = match paused {
        true => "INSERT INTO operations.paused_queues (kind) SELECT unnest($1) ON CONFLICT DO NOTHING",
        false => "DELETE FROM operations.paused_queues WHERE kind = ANY($1)",
    };
    let mut tx = engine.db.begin_for_all_users().await?;
    sqlx::query(change).bind(kinds).execute(&mut *tx).await?;
    tx.commit().await?;
    queues(engine).await
}
