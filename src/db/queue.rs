//! The jobs there are, as declared in `jobs/`, and the SQL on the table in which apalis keeps them.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgPool};

use super::{Database, sql};
use crate::domain::error::Result;
use crate::domain::ids::{AtomId, SkillId, TrajectoryId, UserId};

/// Jobs carry ids only, and each is safe to run twice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Job {
    Read { trajectory: TrajectoryId },
    Index { trajectory: TrajectoryId, atom: Option<AtomId> },
    Reembed,
    Route,
    Place { atom: AtomId, shortlist: [Option<SkillId>; 3] },
    Draft { skill: SkillId },
    Check { skill: SkillId },
    Tend { skill: SkillId },
    Project { skill: SkillId },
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
            Self::Project { .. } => "project",
        }
    }

    pub fn declaration(&self) -> &'static Declaration {
        &DECLARATIONS[self.kind()]
    }
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct UserJob {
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
}

pub static DECLARATIONS: LazyLock<BTreeMap<&str, Declaration>> = LazyLock::new(|| {
    static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/jobs");
    let declared = FOLDER.files().map(|file| {
        let kind = file.path().file_stem().and_then(|stem| stem.to_str()).expect("a job file has a name");
        (kind, serde_yaml::from_slice(file.contents()).expect("a job file is valid"))
    });
    declared.collect()
});

pub(super) async fn enqueue(connection: &mut PgConnection, user: UserId, job: Job, delay: Duration) -> Result<()> {
    sqlx::query(sql!("jobs/enqueue"))
        .bind(ulid::Ulid::generate().to_string())
        .bind(job.kind())
        .bind(serde_json::to_string(&UserJob { user, job }).expect("a job serialises"))
        .bind(i32::from(job.declaration().attempts))
        .bind(delay.as_secs_f64())
        .bind(user)
        .execute(connection)
        .await?;
    Ok(())
}

/// Jobs of one kind that used up their attempts for one reason.
#[derive(Debug, Serialize, sqlx::FromRow)]
pub struct Failure {
    pub job: String,
    pub cause: String,
    pub count: i64,
}

/// The queue has connections of its own, so that busy handlers never starve a heartbeat.
#[derive(Clone)]
pub struct Queue {
    pub pool: PgPool,
}

impl Queue {
    /// Everyone's jobs, or `only` one user's.
    pub fn of(database: &Database, only: Option<UserId>) -> Self {
        // If a crash loses a job's latest status, the job runs again, which is safe. So these commits need not wait.
        let options = database.connect_options().options([("synchronous_commit", "off"), ("role", "skillmill_system")]);
        let options = options.options(only.map(|user| ("skillmill.user_id", user)));
        Self { pool: super::pool(6).connect_lazy_with(options) }
    }

    /// How many of a user's jobs of each kind are running or will run within `horizon`.
    pub async fn due(&self, user: UserId, horizon: Duration) -> Result<BTreeMap<String, i64>> {
        let due = sqlx::query_as(sql!("jobs/due")).bind(user).bind(horizon.as_secs_f64());
        Ok(due.fetch_all(&self.pool).await?.into_iter().collect())
    }

    pub async fn failures(&self, user: UserId) -> Result<Vec<Failure>> {
        Ok(sqlx::query_as(sql!("jobs/failed")).bind(user).fetch_all(&self.pool).await?)
    }

    pub async fn revive(&self, user: UserId) -> Result<()> {
        sqlx::query(sql!("jobs/revive")).bind(user).execute(&self.pool).await?;
        Ok(())
    }

    /// apalis stores no back-off of its own.
    pub async fn postpone(&self, id: &str, delay: Duration) -> Result<()> {
        let postpone = sqlx::query("UPDATE apalis.jobs SET run_at = now() + make_interval(secs => $2) WHERE id = $1");
        postpone.bind(id).bind(delay.as_secs_f64()).execute(&self.pool).await?;
        Ok(())
    }

    /// Ends job `id` and queues its work again in one step, so that an interruption cannot leave both.
    pub async fn repeat(&self, id: &str, UserJob { user, job }: UserJob, delay: Duration) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        sqlx::query("UPDATE apalis.jobs SET status = 'Done' WHERE id = $1").bind(id).execute(&mut *tx).await?;
        enqueue(&mut tx, user, job, delay).await?;
        Ok(tx.commit().await?)
    }

    /// Hands back the jobs of a process that is stopping, so that nobody waits for its heartbeat to lapse.
    pub async fn release(&self, workers: &[String]) -> Result<()> {
        let release = "UPDATE apalis.jobs SET status = 'Pending', lock_by = NULL, lock_at = NULL \
            WHERE lock_by = ANY($1) AND status IN ('Queued', 'Running')";
        sqlx::query(release).bind(workers).execute(&self.pool).await?;
        Ok(())
    }
}
