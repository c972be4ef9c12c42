//! The use cases, by subject. Jobs and every front call these same functions.

pub mod access;
pub mod analysts;
pub mod atoms;
pub mod doctor;
pub mod embedding;
pub mod events;
pub mod forget;
pub mod learn;
pub mod query;
pub mod recall;
pub mod skills;
pub mod trajectories;

use std::path::PathBuf;
use std::time::Duration;

use sqlx::types::Json;

use crate::db::queue::Queue;
use crate::db::{Database, Lock, UserTx, embedded, sql};
use crate::domain::error::{Context, Result};
use crate::domain::ids::UserId;
use crate::domain::progress::SharedProgress;
use crate::domain::settings::Settings;
use crate::models::embedding::Embedder;
use crate::models::meter::Meter;

pub struct Engine {
    pub queue: Queue,
    pub db: Database,
    pub home: PathBuf,
    pub progress: SharedProgress,
    /// How long a conversation that has not ended waits to be read.
    quiet: Duration,
    analysts: analysts::Analysts,
    embeddings: embedding::Embeddings,
    openings: learn::OpeningsCache,
    told_secrets: learn::ToldSecrets,
}

/// How a job ended without failing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// It is too early, or things changed meanwhile. Waiting spends no attempt.
    Again(Duration),
}

impl Engine {
    /// `cache` holds downloads, and may be shared by many homes.
    pub async fn open(settings: &Settings, home: PathBuf, cache: PathBuf, progress: SharedProgress) -> Result<Self> {
        let analysts = analysts::Analysts::new(settings)?;
        let quiet = Duration::from_secs(settings.server.quiet_seconds.into());
        let embeddings = embedding::Embeddings::new(Embedder::new(settings, &cache, progress.clone())?);
        let mut folder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&home).context(format!("making the home folder {}", home.display()))?;
        let private = embedded::Options { home: home.clone(), cache, mirror: settings.conda_mirror.clone() };
        let db = Database::open(settings.database_url.as_ref(), &private, progress.clone()).await?;
        Ok(Self {
            queue: Queue::of(&db, None),
            db,
            home,
            progress,
            quiet,
            analysts,
            embeddings,
            openings: Default::default(),
            told_secrets: Default::default(),
        })
    }

    /// A transaction that may change the user's atoms and skills.
    async fn change_library(&self, user: UserId) -> Result<UserTx> {
        let mut tx = self.db.begin(user).await?;
        tx.lock(Lock::Library).await?;
        Ok(tx)
    }

    /// Runs `calls`, and records what went through `meter` whether or not they worked.
    async fn metered<T>(
        &self,
        user: UserId,
        stage: &str,
        meter: &Meter,
        calls: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let result = calls.await;
        let usage = meter.take();
        if !usage.is_empty() {
            let mut tx = self.db.begin(user).await?;
            sqlx::query(sql!("usage/record")).bind(stage).bind(Json(usage)).execute(&mut *tx).await?;
            tx.commit().await?;
        }
        result
    }
}
