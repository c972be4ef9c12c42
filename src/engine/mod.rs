//! The use cases, by subject. Jobs and every front call these same functions.

pub mod access;
pub mod agents;
pub mod analysts;
pub mod atoms;
pub mod care;
pub mod cockpit;
pub mod disk;
pub mod doctor;
pub mod embedding;
pub mod events;
pub mod forget;
pub mod gate;
pub mod keys;
pub mod learn;
mod ledger;
pub mod operations;
pub mod query;
pub mod recall;
pub mod skills;
pub mod soul;
mod tombstones;
pub mod trajectories;

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::db::queue::Queue;
use crate::db::{Database, Lock, UserTx, embedded};
use crate::domain::error::{Context, Result};
use crate::domain::ids::UserId;
use crate::domain::progress::SharedProgress;
use crate::domain::settings::Settings;
use crate::models::embedding::Embedder;

/// How long work waits after a service turned down the key, before one call tries it again.
pub const REFUSAL_PAUSE: Duration = Duration::from_secs(600);

pub struct Engine {
    pub queue: Queue,
    pub db: Database,
    pub home: PathBuf,
    pub progress: SharedProgress,
    pub settings: Settings,
    timetable: operations::night::Timetable,
    analysts: analysts::Analysts,
    embeddings: embedding::Embeddings,
    openings: learn::OpeningsCache,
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
        let embeddings = embedding::Embeddings::new(Embedder::new(settings, &cache, progress.clone())?);
        settings.soul.check()?;
        let timetable = operations::night::Timetable::new(&settings.night)?;
        let private = prepare_home(settings, &home, &cache)?;
        let db = Database::open(settings.database_url.as_ref(), &private, progress.clone()).await?;
        Ok(Self {
            queue: Queue::of(&db),
            timetable,
            db,
            home,
            progress,
            settings: settings.clone(),
            analysts,
            embeddings,
            openings: Default::default(),
        })
    }

    /// How long a conversation that has not ended waits to be read.
    fn quiet(&self) -> Duration {
        Duration::from_secs(self.settings.server.quiet_seconds.into())
    }

    /// A transaction that may change the user's atoms and skills.
    async fn change_library(&self, user: UserId) -> Result<UserTx> {
        self.db.begin_locked(user, Lock::Library).await
    }

    /// It need not exist.
    fn user_folder(&self, user: UserId) -> PathBuf {
        self.home.join("users").join(user.to_string())
    }
}

/// Makes the home folder, and says where a private server would live.
pub fn prepare_home(settings: &Settings, home: &Path, cache: &Path) -> Result<embedded::Options> {
    make_private_folder(home)?;
    Ok(embedded::Options { home: home.into(), cache: cache.into(), mirror: settings.conda_mirror.clone() })
}

fn make_private_folder(path: &Path) -> Result<()> {
    let mut folder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
    folder.recursive(true).create(path).context(format!("making the folder {}", path.display()))
}
