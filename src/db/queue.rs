//! The jobs there are, as declared in `jobs/`, and the SQL on the table in which apalis keeps them.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use include_dir::{Dir, include_dir};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::{Database, sql};
use crate::domain::error::{Error, Result};
use crate::domain::ids::{AtomId, OrderId, SkillId, TrajectoryId, UserId};

pub const NOBODY: UserId = UserId(uuid::Uuid::nil());
/// A job that is further off than this, such as the end of a trial, is not due.
pub const HORIZON: Duration = Duration::from_secs(90);

/// Jobs carry ids only, and each is safe to run twice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Job {
    Read { trajectory: TrajectoryId },
    Index { atom: Option<AtomId> },
    Reembed,
    Route,
    Place { atom: AtomId, shortlist: [Option<SkillId>; 3] },
    Draft { skill: SkillId },
    Check { skill: SkillId },
    Tend { skill: SkillId },
    Project { skill: SkillId },
    ProjectSoul,
    Evaluate { order: OrderId },
    Observe,
    Night { night: i32 },
    Sweep { night: i32 },
}

impl Job {
    /// The name of its queue, and of its file in `jobs/`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Read { .. } => "read",
            Self::Index { .. } => "index",
            Self::Reembed => "reembed",
            Self::Route => "route",
            Self::Place { .. } => "place",
            Self::Draft { .. } => "draft",
            Self::Check { .. } => "check",
            Self::Tend { .. } => "tend",
            Self::Project { .. } | Self::ProjectSoul => "project",
            Self::Evaluate { .. } => "evaluate",
            Self::Observe => "observe",
            Self::Night { .. } => "night",
            Self::Sweep { .. } => "sweep",
        }
    }

    pub fn declaration(&self) -> &'static Declaration {
        &DECLARATIONS[self.kind()]
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct UserJob {
    /// [`NOBODY`] for a job that concerns all users.
    pub user: UserId,
    #[serde(flatten)]
    pub job: Job,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    /// The first run and its retries.
    pub attempts: u16,
    /// The wait before the first retry. It doubles each time.
    pub backoff_seconds: u64,
    pub timeout_seconds: u64,
    /// For each process.
    pub concurrency: usize,
    /// It waits for the night's window where the operator holds learning back.
    #[serde(default)]
    pub off_peak: bool,
    pub schedule: Option<String>,
    pub time_zone: Option<chrono_tz::Tz>,
    pub window_hours: Option<f64>,
}

pub static DECLARATIONS: LazyLock<BTreeMap<&str, Declaration>> = LazyLock::new(|| {
    static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/jobs");
    let declared = FOLDER.files().map(|file| {
        let kind = file.path().file_stem().and_then(|stem| stem.to_str()).expect("a job file has a name");
        (kind, serde_yaml::from_slice(file.contents()).expect("a job file is valid"))
    });
    declared.collect()
});

pub fn off_peak_kinds() -> impl Iterator<Item = &'static str> {
    DECLARATIONS.iter().filter(|(_, declared)| declared.off_peak).map(|(kind, _)| *kind)
}

pub async fn enqueue(connection: &mut PgConnection, job: UserJob, delay: Duration) -> Result<()> {
    insert(connection, job, delay, None, 0).await
}

async fn insert(
    connection: &mut PgConnection,
    UserJob { user, job }: UserJob,
    delay: Duration,
    priority: Option<i32>,
    attempts: i32,
) -> Result<()> {
    sqlx::query(sql!("jobs/enqueue"))
        .bind(ulid::Ulid::generate().to_string())
        .bind(job.kind())
        .bind(serde_json::to_string(&UserJob { user, job }).expect("a job serialises"))
        .bind(i32::from(job.declaration().attempts))
        .bind(delay.as_secs_f64())
        .bind(user)
        .bind(priority)
        .bind(attempts)
        .execute(connection)
        .await?;
    Ok(())
}

/// Jobs of one kind that used up their attempts for one reason.
#[derive(Debug, Serialize, Deserialize, sqlx::FromRow, utoipa::ToSchema)]
pub struct Failure {
    pub job: String,
    pub cause: String,
    pub count: i64,
}

/// A user's jobs of one kind that are running or about to.
#[derive(Debug, sqlx::FromRow)]
pub struct Due {
    pub kind: String,
    pub count: i64,
    /// What holds them back for longer, if anything does.
    pub obstacle: Option<String>,
}

/// Which jobs a worker takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    All,
    /// Those that are declared `off_peak` only while a night's window is open.
    HoldingBack,
    User(UserId),
}

/// How a job that is put back takes its turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    Kept,
    Last,
}

#[derive(Clone)]
pub struct Queue {
    pub pool: PgPool,
}

impl Queue {
    pub fn of(database: &Database) -> Self {
        Self { pool: database.system.clone() }
    }

    /// With connections of its own, so that busy handlers never starve a heartbeat.
    pub fn for_workers(database: &Database, scope: Scope) -> Self {
        let narrowed = match scope {
            Scope::All => None,
            Scope::HoldingBack => Some(("skillmill.held", off_peak_kinds().join(","))),
            Scope::User(user) => Some(("skillmill.user_id", user.to_string())),
        };
        // apalis's statements have one good plan each, and would be planned anew for every job.
        let options = super::as_system(database.connect_options()).options([("plan_cache_mode", "force_generic_plan")]);
        Self { pool: super::pool(3).connect_lazy_with(options.options(narrowed)) }
    }

    pub async fn due(&self, user: UserId) -> Result<Vec<Due>> {
        Ok(sqlx::query_as(sql!("jobs/due")).bind(user).bind(HORIZON.as_secs_f64()).fetch_all(&self.pool).await?)
    }

    pub async fn kinds_due(&self, kinds: &[&str]) -> Result<Vec<String>> {
        Ok(sqlx::query_scalar(sql!("jobs/kinds_due")).bind(kinds).fetch_all(&self.pool).await?)
    }

    /// Whether a process is running that takes every user's jobs. Only those take the night's.
    pub async fn has_workers(&self) -> Result<bool> {
        let find = "SELECT EXISTS (SELECT FROM apalis.workers \
            WHERE worker_type = 'night' AND layers <> 'draining' AND last_seen > now() - interval '5 seconds')";
        Ok(sqlx::query_scalar(find).fetch_one(&self.pool).await?)
    }

    pub async fn failures(&self, user: UserId) -> Result<Vec<Failure>> {
        Ok(sqlx::query_as(sql!("jobs/failed")).bind(user).fetch_all(&self.pool).await?)
    }

    /// Gives jobs a fresh start, and says how many. The paused keys among `accounts`, or all, are tried again.
    pub async fn retry(&self, ids: &[String], accounts: Option<&[Uuid]>) -> Result<i64> {
        Ok(sqlx::query_scalar(sql!("jobs/retry")).bind(ids).bind(accounts).fetch_one(&self.pool).await?)
    }

    /// Retries all of a user's work that has failed or waits, apart from what is cancelled or planned for later.
    pub async fn revive(&self, user: UserId, accounts: Option<&[Uuid]>) -> Result<()> {
        let stalled = sqlx::query_scalar(sql!("jobs/stalled_of_user")).bind(user).fetch_all(&self.pool).await?;
        self.retry(&stalled, accounts).await.map(drop)
    }

    /// apalis stores no back-off of its own.
    pub async fn back_off(&self, id: &str, delay: Duration, is_outage: bool) -> Result<()> {
        let postpone = "UPDATE apalis.jobs \
            SET run_at = now() + make_interval(secs => $2), metadata = metadata || hstore('outage', $3::text) WHERE id = $1";
        sqlx::query(postpone).bind(id).bind(delay.as_secs_f64()).bind(is_outage).execute(&self.pool).await?;
        Ok(())
    }

    /// Has workers pass over all of a user's jobs of this one's kind.
    pub async fn hold(&self, UserJob { user, job }: UserJob, delay: Duration, cause: &str) -> Result<()> {
        let hold = sqlx::query(sql!("jobs/hold")).bind(user).bind(job.kind()).bind(delay.as_secs_f64()).bind(cause);
        hold.execute(&self.pool).await?;
        Ok(())
    }

    /// Ends job `id` and queues its work again in one step, so that an interruption cannot leave both.
    pub async fn repeat(&self, id: &str, job: UserJob, delay: Duration, turn: Turn) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let end = "UPDATE apalis.jobs SET status = 'Done', metadata = metadata || 'repeated => yes' WHERE id = $1 \
            RETURNING priority, attempts";
        // Its row is gone if its user was erased meanwhile.
        if let Some((priority, attempts)) = sqlx::query_as(end).bind(id).fetch_optional(&mut *tx).await? {
            let (priority, attempts) = if turn == Turn::Kept { (Some(priority), attempts) } else { (None, 0) };
            insert(&mut tx, job, delay, priority, attempts).await?;
        }
        Ok(tx.commit().await?)
    }

    /// Keeps workers from getting more jobs, and says how many they still have. Their heartbeats go on.
    pub async fn drain(&self, workers: &[String]) -> Result<usize> {
        let mark = "UPDATE apalis.workers SET layers = 'draining' WHERE id = ANY($1) AND layers <> 'draining'";
        sqlx::query(mark).bind(workers).execute(&self.pool).await?;
        Ok(self.taken_by(workers).await?.len())
    }

    /// The ids of the jobs that these workers have taken and not ended.
    pub async fn taken_by(&self, workers: &[String]) -> Result<Vec<String>> {
        let find = "SELECT id FROM apalis.jobs WHERE lock_by = ANY($1) AND status IN ('Queued', 'Running')";
        Ok(sqlx::query_scalar(find).bind(workers).fetch_all(&self.pool).await?)
    }

    /// Hands back all the jobs of these workers, or `only` some, so that nobody waits for a heartbeat to lapse.
    pub async fn release(&self, workers: &[String], only: Option<&[String]>) -> Result<()> {
        let release = "UPDATE apalis.jobs SET status = 'Pending', lock_by = NULL, lock_at = NULL \
            WHERE lock_by = ANY($1) AND status IN ('Queued', 'Running') AND ($2::text[] IS NULL OR id = ANY($2))";
        let release = sqlx::query(release).bind(workers).bind(only).execute(&self.pool);
        let silent =
            |_| Error::unavailable("PostgreSQL does not answer, so other workers will find these jobs by themselves");
        tokio::time::timeout(Duration::from_secs(5), release).await.map_err(silent)??;
        Ok(())
    }
}
