//! The nightly batch: when it starts, its phases, and its report.
//!
//! The learning itself is done by the usual jobs. The night opens the window for them, waits, and then sweeps.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;

use crate::db::queue::{DECLARATIONS, Failure, Job, NOBODY, UserJob, enqueue};
use crate::db::sql;
use crate::domain::error::{Error, Result};
use crate::domain::ids::{SkillId, UserId};
use crate::domain::page::{Page, Window};
use crate::domain::schedule::Schedule;
use crate::domain::settings::NightSettings;
use crate::domain::skill::RESTORE_DAYS;
use crate::domain::trial::TRIAL_DAYS;
use crate::engine::soul::automatic;
use crate::engine::{Engine, Outcome};

/// How long a job stays on record after it is done or cancelled.
pub(in crate::engine) const JOB_DAYS: i32 = 7;

pub(in crate::engine) struct Timetable {
    pub schedule: Schedule,
    window: Duration,
}

impl Timetable {
    pub fn new(settings: &NightSettings) -> Result<Self> {
        let declared = &DECLARATIONS["night"];
        let expression = settings.schedule.as_ref().or(declared.schedule.as_ref()).expect("the night has a schedule");
        let zone = settings.time_zone.or(declared.time_zone).expect("the night has a time zone");
        let hours = settings.window_hours.or(declared.window_hours).filter(|hours| *hours > 0.0 && *hours <= 24.0);
        let hours = hours.ok_or_else(|| Error::usage("night.window_hours must be above 0, and at most 24"))?;
        Ok(Self { schedule: Schedule::parse(expression, zone)?, window: Duration::from_secs_f64(hours * 3600.0) })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, sqlx::Type, ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Phase {
    Opening,
    Learning,
    Sweeping,
    Finished,
}

#[derive(Debug, Serialize, sqlx::FromRow, ToSchema)]
pub struct Night {
    pub id: i32,
    /// Null for a run that was started by hand.
    pub tick: Option<DateTime<Utc>>,
    pub phase: Phase,
    pub started_at: DateTime<Utc>,
    pub closes_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
    #[sqlx(json(nullable))]
    pub report: Option<NightReport>,
}

/// What happened while the batch ran, and what was failed or left at its end.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NightReport {
    /// Those who had a conversation learned.
    pub users: i64,
    pub conversations_learned: i64,
    pub conversations_failed: i64,
    /// They go first the next night.
    pub conversations_left: i64,
    pub skill_events: BTreeMap<String, i64>,
    pub skills_marked_idle: i64,
    pub skills_purged: i64,
    pub snapshots: i64,
    pub jobs_cleared: i64,
    /// The commonest reasons for which jobs have failed or are held back.
    pub failures: Vec<Failure>,
    pub calls: i64,
    pub tokens: i64,
    /// Of the calls that had a price.
    pub cost: Option<f64>,
    pub unpriced_tokens: i64,
}

/// Starts a night if its tick has come and no process has started it yet. The database's clock decides.
pub async fn fire_if_due(engine: &Engine) -> Result<Option<i32>> {
    let times = sqlx::query_as("SELECT now(), last_tick FROM operations.schedules WHERE name = 'night'");
    let (now, last): (DateTime<Utc>, DateTime<Utc>) = times.fetch_one(&engine.queue.pool).await?;
    match engine.timetable.schedule.latest(now).filter(|tick| *tick > last) {
        Some(tick) => start(engine, Some(tick)).await,
        None => Ok(None),
    }
}

pub async fn start_now(engine: &Engine) -> Result<i32> {
    Ok(start(engine, None).await?.expect("a run by hand always starts"))
}

/// For a run by hand that ends early. What it had not reached is held again.
pub async fn close_window(engine: &Engine, night: i32) -> Result<()> {
    let close = sqlx::query("UPDATE operations.nights SET closes_at = least(closes_at, now()) WHERE id = $1");
    Ok(close.bind(night).execute(&engine.queue.pool).await.map(drop)?)
}

async fn start(engine: &Engine, tick: Option<DateTime<Utc>>) -> Result<Option<i32>> {
    let mut tx = engine.db.begin_for_all_users().await?;
    let start = sqlx::query_scalar(sql!("night/start")).bind(tick).bind(engine.timetable.window.as_secs_f64());
    let Some(night) = start.fetch_optional(&mut *tx).await? else { return Ok(None) };
    // The order has to be right before any worker sees the window open.
    sqlx::query(sql!("night/leftovers_first")).bind(night).execute(&mut *tx).await?;
    sqlx::query(sql!("night/backlog_is_due")).execute(&mut *tx).await?;
    enqueue(&mut tx, UserJob { user: NOBODY, job: Job::Night { night } }, Duration::ZERO).await?;
    tx.commit().await?;
    Ok(Some(night))
}

/// Takes the night one phase further, if it is ready for that.
pub async fn advance(engine: &Engine, night: i32) -> Result<Outcome> {
    let mut tx = engine.db.begin_for_all_users().await?;
    let find =
        "SELECT phase, extract(epoch FROM now() - started_at)::float8 FROM operations.nights WHERE id = $1 FOR UPDATE";
    let (phase, seconds): (Phase, f64) = sqlx::query_as(find).bind(night).fetch_one(&mut *tx).await?;
    let later = Outcome::Again(Duration::from_secs_f64((seconds / 20.0).clamp(0.2, 30.0)));
    let next = match phase {
        Phase::Opening => open(engine, &mut tx).await.map(|()| Phase::Learning)?,
        Phase::Learning if sqlx::query_scalar(sql!("night/is_learning")).bind(night).fetch_one(&mut *tx).await? => {
            return Ok(later);
        }
        Phase::Learning => {
            for user in sqlx::query_scalar(sql!("night/users_to_sweep")).bind(RESTORE_DAYS).fetch_all(&mut *tx).await? {
                enqueue(&mut tx, UserJob { user, job: Job::Sweep { night } }, Duration::ZERO).await?;
            }
            Phase::Sweeping
        }
        Phase::Sweeping if sqlx::query_scalar(sql!("night/is_sweeping")).fetch_one(&mut *tx).await? => {
            return Ok(later);
        }
        Phase::Sweeping => {
            drop(tx);
            return finish(engine, night).await.map(|()| Outcome::Done);
        }
        Phase::Finished => return Ok(Outcome::Done),
    };
    sqlx::query("UPDATE operations.nights SET phase = $2 WHERE id = $1")
        .bind(night)
        .bind(next)
        .execute(&mut *tx)
        .await?;
    tx.commit().await?;
    Ok(Outcome::Again(Duration::ZERO))
}

async fn open(engine: &Engine, tx: &mut PgConnection) -> Result<()> {
    let victims = sqlx::query_scalar(sql!("night/outage_victims")).fetch_all(&engine.queue.pool).await?;
    engine.queue.retry(&victims, Some(&[])).await?;
    let ripe: Vec<(UserId, SkillId)> =
        sqlx::query_as(sql!("night/ripe_trials")).bind(TRIAL_DAYS).fetch_all(&mut *tx).await?;
    for (user, skill) in ripe {
        enqueue(tx, UserJob { user, job: Job::Check { skill } }, Duration::ZERO).await?;
    }
    automatic::queue_where_due(tx).await
}

async fn finish(engine: &Engine, night: i32) -> Result<()> {
    if let Err(error) = engine.db.shred().await {
        tracing::error!(night, %error, "erased rows stay in the database's files until the next night");
    }
    let mut tx = engine.db.begin_for_all_users().await?;
    let cleared: i64 = sqlx::query_scalar(sql!("night/clear")).bind(JOB_DAYS).fetch_one(&mut *tx).await?;
    sqlx::query(sql!("night/finish")).bind(night).bind(cleared).execute(&mut *tx).await?;
    tx.commit().await?;
    let report = serde_json::json!(show(engine, night).await?.report);
    tracing::info!(night, %report, "the night is finished");
    Ok(())
}

pub async fn show(engine: &Engine, night: i32) -> Result<Night> {
    Ok(sqlx::query_as("SELECT * FROM analytics.nights WHERE id = $1").bind(night).fetch_one(&engine.queue.pool).await?)
}

/// Newest first.
pub async fn list(engine: &Engine, window: &Window) -> Result<Page<Night>> {
    let list = sqlx::query_as("SELECT * FROM analytics.nights WHERE (id < $2) IS NOT FALSE ORDER BY id DESC LIMIT $1");
    let nights = list.bind(window.rows()).bind(window.position::<i32>()?).fetch_all(&engine.queue.pool).await?;
    Ok(window.page(nights, |last: &Night| last.id.to_string()))
}

/// Fails if nothing is going to take an unfinished night further.
pub async fn require_progress(engine: &Engine, night: i32) -> Result<()> {
    let find = "SELECT coalesce(waits_for, last_error, 'its job was cancelled') FROM operations.jobs \
        WHERE kind = 'night' AND subject -> 'night' = to_jsonb($1) AND (is_paused OR state IN ('failed', 'cancelled'))";
    match sqlx::query_scalar::<_, String>(find).bind(night).fetch_optional(&engine.queue.pool).await? {
        Some(cause) => Err(Error::internal(format!("the night cannot go on: {cause}"))),
        None => Ok(()),
    }
}
