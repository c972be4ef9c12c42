//! Where one skill, its suite and its results are kept.

use std::path::PathBuf;

use super::folder::Folder;
use super::stored::StoredSkill;
use crate::domain::error::{Error, Result};
use crate::domain::gate::bundle::Bundle;
use crate::domain::gate::findings::Acceptance;
use crate::domain::gate::plan::RealTask;
use crate::domain::gate::records::{SKILL_CREATOR_EVALS, read_suite};
use crate::domain::gate::results::Results;
use crate::domain::gate::ruling::{ReleaseStatus, Ruling};
use crate::domain::gate::skill_creator::Evals;
use crate::domain::gate::suite::Suite;
use crate::engine::Engine;
use crate::engine::disk::write_json;

pub enum Shelf<'a> {
    Folder(Folder),
    Stored(&'a Engine, StoredSkill),
}

impl Shelf<'_> {
    pub fn name(&self) -> &str {
        match self {
            Self::Folder(folder) => &folder.name,
            Self::Stored(_, skill) => &skill.name,
        }
    }

    /// What goes before the paths of its files, in a message.
    pub fn place(&self) -> String {
        match self {
            Self::Folder(folder) => folder.path.to_string_lossy().trim_end_matches('/').into(),
            Self::Stored(_, skill) => skill.name.clone(),
        }
    }

    pub async fn bundle(&self) -> Result<Bundle> {
        match self {
            Self::Folder(folder) => Ok(folder.bundle()),
            Self::Stored(engine, skill) => skill.bundle(&mut engine.db.begin(skill.user).await?).await,
        }
    }

    pub async fn suite(&self) -> Result<Option<Suite>> {
        match self {
            Self::Folder(folder) => folder.suite(),
            Self::Stored(engine, skill) => skill.suite(&mut engine.db.begin(skill.user).await?).await,
        }
    }

    pub async fn require_suite(&self) -> Result<Suite> {
        self.suite().await?.filter(|suite| !suite.cases.is_empty()).ok_or_else(|| {
            Error::not_found("there is no eval suite").with_hint("`skillmill evals generate` writes one.")
        })
    }

    /// Takes a suite in our format or in skill-creator's. `source` names it in an error.
    pub async fn import_suite(&self, source: &str, json: &[u8]) -> Result<Suite> {
        let suite = read_suite(source, json)?;
        self.save_suite(&suite, None).await.map(|()| suite)
    }

    /// Writes the suite in skill-creator's format, and says where.
    pub async fn export_suite(&self) -> Result<PathBuf> {
        let suite = self.require_suite().await?;
        let path = match self {
            // That file is the suite, and has fields that we do not read.
            Self::Folder(folder) if folder.lacks_own_suite()? => return folder.record(SKILL_CREATOR_EVALS),
            Self::Folder(folder) => folder.record(SKILL_CREATOR_EVALS)?,
            Self::Stored(_, skill) => format!("{}.{SKILL_CREATOR_EVALS}", skill.name).into(),
        };
        write_json(&path, &Evals::of(self.name(), &suite)).map(|()| path)
    }

    /// `written_from` is the text that a model wrote the new cases from.
    pub(super) async fn save_suite(&self, suite: &Suite, written_from: Option<&Bundle>) -> Result<()> {
        match self {
            Self::Folder(folder) => folder.save_suite(suite),
            Self::Stored(engine, skill) => skill.save_suite(engine, suite, written_from).await,
        }
    }

    pub async fn results(&self) -> Result<Option<Results>> {
        match self {
            Self::Folder(folder) => folder.results(),
            Self::Stored(engine, skill) => skill.results(engine).await,
        }
    }

    pub(super) async fn save_results(&self, results: &Results) -> Result<()> {
        match self {
            Self::Folder(folder) => folder.save_results(results),
            Self::Stored(engine, skill) => skill.save_results(engine, results).await,
        }
    }

    /// The last released version, or else the one that is served. Nothing if that is the candidate anyway.
    pub(super) async fn reference(&self) -> Result<Option<Bundle>> {
        match self {
            Self::Folder(folder) => folder.released(),
            Self::Stored(engine, skill) => skill.reference(&mut engine.db.begin(skill.user).await?).await.map(Some),
        }
    }

    pub(super) async fn real_tasks(&self, most: usize) -> Result<Vec<RealTask>> {
        match self {
            Self::Folder(_) => Ok(Vec::new()),
            Self::Stored(engine, skill) => skill.real_tasks(engine, most).await,
        }
    }

    pub(super) async fn accepted(&self) -> Result<Vec<Acceptance>> {
        match self {
            Self::Folder(folder) => folder.accepted(),
            Self::Stored(engine, skill) => skill.accepted(engine).await,
        }
    }

    pub(super) async fn accept(&self, acceptance: Acceptance) -> Result<()> {
        match self {
            Self::Folder(folder) => folder.accept(acceptance),
            Self::Stored(engine, skill) => skill.accept(engine, &acceptance).await,
        }
    }

    /// A folder keeps no ruling, as it follows from the files.
    pub(super) async fn note_ruling(&self, ruling: &Ruling) -> Result<()> {
        match self {
            Self::Folder(_) => Ok(()),
            Self::Stored(engine, skill) => skill.note_ruling(engine, ruling.status, false).await,
        }
    }

    pub async fn note_release(&self, status: ReleaseStatus, package: &[u8]) -> Result<()> {
        match self {
            Self::Folder(folder) => folder.save_release(package),
            Self::Stored(engine, skill) => skill.note_ruling(engine, status, true).await,
        }
    }
}
