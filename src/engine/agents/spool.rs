//! Keeps the conversations that the hook was told of until a database or a server has them.
//!
//! The hook leaves only a note of the log's path. That becomes a copy without secrets as soon as possible, because the
//! agent may delete the log while the database is still away.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::json;
use uuid::Uuid;

use super::backend::Backend;
use super::projects::Projects;
use crate::domain::error::{Context, Result};
use crate::domain::ids::fingerprint;
use crate::domain::settings::Exclusions;
use crate::engine::disk::replace_file;
use crate::engine::learn::files::Sources;
use crate::engine::learn::ingest::Redacted;
use crate::engine::make_private_folder;
use crate::formats::{Problem, to_openai};

pub struct Spool {
    folder: PathBuf,
    projects: Projects,
}

impl Spool {
    pub fn new(home: &Path, user: &str) -> Self {
        let folder = home.join("spool").join(fingerprint(user.as_bytes()).simple().to_string());
        Self { folder, projects: Projects::new(home) }
    }

    pub fn clear(&self) -> Result<()> {
        if self.folder.exists() { fs::remove_dir_all(&self.folder).context("clearing the spool") } else { Ok(()) }
    }

    pub fn note(&self, log: &Path) -> Result<()> {
        make_private_folder(&self.folder)?;
        let log = std::path::absolute(log).context("finding the log")?;
        replace_file(&self.folder.join(format!("{}.path", Uuid::now_v7())), log.to_string_lossy().as_bytes(), false)
    }

    /// Turns notes into copies, which needs no database.
    pub async fn secure(&self, exclusions: &Exclusions) -> Result<Vec<Problem>> {
        let (Some(_turn), mut problems) = (self.take_turn()?, Vec::new()) else { return Ok(Vec::new()) };
        for note in self.files("path") {
            let log = fs::read_to_string(&note).context("reading the spool")?;
            let sources = Sources::new(vec![log.into()], exclusions.clone(), Some(self.projects.clone()));
            let (mut reading, mut copy) = (sources.read(), String::new());
            while let Some(Redacted(own)) = reading.next().await? {
                let messages = own.messages.iter().map(to_openai).collect_vec();
                let object = json!({
                    "id": own.id, "project": own.project, "created_at": own.started_at,
                    "messages": messages, "abandoned": own.origin.abandoned_texts(),
                });
                copy += &format!("{object}\n");
            }
            if !copy.is_empty() {
                replace_file(&note.with_extension("jsonl"), copy.as_bytes(), false)?;
            }
            fs::remove_file(note).context("clearing the spool")?;
            problems.extend(reading.ingested.problems);
        }
        Ok(problems)
    }

    /// A copy is deleted only once it is stored. One that is refused stays, and is named.
    pub async fn deliver(&self, backend: &Backend, exclusions: &Exclusions) -> Result<Vec<Problem>> {
        let mut problems = self.secure(exclusions).await?;
        let Some(_turn) = self.take_turn()? else { return Ok(problems) };
        for copy in self.files("jsonl") {
            let refused = backend.ingest(&Sources::new(vec![copy.clone()], exclusions.clone(), None)).await?.problems;
            if refused.is_empty() {
                fs::remove_file(&copy).context("clearing the spool")?;
            }
            problems.extend(refused.into_iter().map(|problem| Problem { path: copy.clone(), ..problem }));
        }
        Ok(problems)
    }

    /// Nothing if there is no spool.
    fn take_turn(&self) -> Result<Option<File>> {
        let Ok(folder) = File::open(&self.folder) else { return Ok(None) };
        tokio::task::block_in_place(|| folder.lock()).context("locking the spool").map(|()| Some(folder))
    }

    /// Oldest first.
    fn files(&self, extension: &str) -> Vec<PathBuf> {
        let all = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        all.filter(|path| path.extension().is_some_and(|own| own == extension)).sorted().collect()
    }
}
