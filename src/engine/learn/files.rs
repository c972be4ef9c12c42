//! Feeds files and folders to ingest, a conversation at a time.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::Serialize;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use uuid::Uuid;

use super::estimate::{Estimate, estimate};
use super::ingest::{Redacted, Submission, reopen_all, submit_filed};
use crate::db::{Lock, UserTx, sql};
use crate::domain::error::{Context, Result};
use crate::domain::ids::UserId;
use crate::domain::origin::Place;
use crate::domain::progress::Unit;
use crate::domain::resubmission::{id_of_its_own, opening};
use crate::domain::settings::Exclusions;
use crate::engine::Engine;
use crate::engine::agents::projects::Projects;
use crate::formats::{Item, Problem, read_wanted};

const CONVERSATIONS_PER_COMMIT: u64 = 200;
/// A smaller backlog is over too soon for its order to matter.
const LARGE_HISTORY: i64 = 100;

#[derive(Debug, Default, Serialize)]
pub struct Ingested {
    pub new: u64,
    pub updated: u64,
    pub unchanged: u64,
    /// Not stored, because the user had them forgotten.
    pub forgotten: u64,
    pub excluded: u64,
    /// Files in a folder that hold no conversations.
    pub skipped_files: u64,
    pub problems: Vec<Problem>,
}

impl Ingested {
    pub fn conversations(&self) -> u64 {
        self.new + self.updated + self.unchanged + self.forgotten + self.excluded
    }

    pub(in crate::engine) fn count(&mut self, submission: Submission) {
        *match submission {
            Submission::New => &mut self.new,
            Submission::Updated => &mut self.updated,
            Submission::Unchanged => &mut self.unchanged,
            Submission::Forgotten => &mut self.forgotten,
        } += 1;
    }
}

/// What to read. It can be read again, and then gives each conversation the id that it gave before.
#[derive(Clone)]
pub struct Sources {
    pub paths: Vec<PathBuf>,
    /// Narrows the paths to some files, with the folders that lead to them.
    pub wanted: Arc<dyn Fn(&Path) -> bool + Send + Sync>,
    /// How long a conversation that has changed waits for more before it is read.
    pub quiet: Duration,
    pub shows_progress: bool,
    /// With these, the directories that the logs name are looked up on this machine.
    projects: Option<Projects>,
    pub exclusions: Exclusions,
    openings: Arc<Mutex<HashMap<String, Uuid>>>,
}

enum Read {
    Conversation(Redacted),
    Excluded,
    Problem(Problem),
    Skipped,
}

/// Conversations as another thread reads and redacts them.
pub(in crate::engine) struct Reading {
    receiver: mpsc::Receiver<Read>,
    reader: JoinHandle<()>,
    pub ingested: Ingested,
}

impl Sources {
    pub fn new(paths: Vec<PathBuf>, exclusions: Exclusions, projects: Option<Projects>) -> Self {
        Self {
            paths,
            wanted: Arc::new(|_| true),
            quiet: Duration::ZERO,
            shows_progress: true,
            projects,
            exclusions,
            openings: Arc::default(),
        }
    }

    pub(in crate::engine) fn read(&self) -> Reading {
        let ((sender, receiver), sources) = (mpsc::channel(2), self.clone());
        let reader = tokio::task::spawn_blocking(move || {
            read_wanted(&sources.paths, &*sources.wanted, &mut |item| {
                let read = match item {
                    Item::Conversation(mut conversation) => {
                        if let Some(Place::Directory(directory)) = &conversation.origin.place
                            && let Some(projects) = &sources.projects
                        {
                            conversation.project = projects.of(directory);
                        }
                        let own = (!sources.exclusions.cover(&conversation))
                            .then(|| sources.with_own_id(conversation.into()));
                        own.filter(|own| !sources.exclusions.cover(&own.0)).map_or(Read::Excluded, Read::Conversation)
                    }
                    Item::Problem(problem) => Read::Problem(problem),
                    Item::Skipped(_) => Read::Skipped,
                };
                if sender.blocking_send(read).is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
        });
        Reading { receiver, reader, ingested: Ingested::default() }
    }

    /// Within one run, any other opening shows another conversation, or each would overwrite the other at every run.
    fn with_own_id(&self, Redacted(mut conversation): Redacted) -> Redacted {
        let Some(opening) = opening(&conversation.messages) else { return Redacted(conversation) };
        let mut seen = self.openings.lock().unwrap_or_else(PoisonError::into_inner);
        if *seen.entry(conversation.id.clone()).or_insert(opening) != opening {
            conversation.id = id_of_its_own(&conversation);
        }
        Redacted(conversation)
    }
}

impl Reading {
    pub async fn next(&mut self) -> Result<Option<Redacted>> {
        while let Some(read) = self.receiver.recv().await {
            match read {
                Read::Conversation(conversation) => return Ok(Some(conversation)),
                Read::Excluded => self.ingested.excluded += 1,
                Read::Problem(problem) => self.ingested.problems.push(problem),
                Read::Skipped => self.ingested.skipped_files += 1,
            }
        }
        (&mut self.reader).await.context("reading the files").map(|()| None)
    }
}

/// With `again`, every stored conversation is queued too.
pub async fn ingest(engine: &Engine, user: UserId, sources: &Sources, again: bool) -> Result<Ingested> {
    let (tx, ingested) = feed(engine, user, sources, again, CONVERSATIONS_PER_COMMIT).await?;
    tx.commit().await?;
    if again || ingested.new as i64 > LARGE_HISTORY {
        sqlx::query(sql!("jobs/newest_first")).bind(user).bind(LARGE_HISTORY).execute(&engine.queue.pool).await?;
    }
    Ok(ingested)
}

/// What learning would cost. It ingests in a transaction that it rolls back, so the count is exact and nothing stays.
pub async fn dry_run(engine: &Engine, user: UserId, sources: &Sources, again: bool) -> Result<(Ingested, Estimate)> {
    let (mut tx, ingested) = feed(engine, user, sources, again, u64::MAX).await?;
    Ok((ingested, estimate(engine, &mut tx).await?))
}

async fn feed(
    engine: &Engine,
    user: UserId,
    sources: &Sources,
    again: bool,
    per_commit: u64,
) -> Result<(UserTx, Ingested)> {
    let begin = || engine.db.begin_locked(user, Lock::Conversations);
    let (mut tx, mut reading, mut count) = (begin().await?, sources.read(), 0u64);
    while let Some(conversation) = reading.next().await? {
        reading.ingested.count(submit_filed(&mut tx, conversation, sources.quiet).await?);
        count += 1;
        if sources.shows_progress && sources.quiet.is_zero() {
            engine.progress.update("Storing conversations", count, None, Unit::Items);
        }
        if count.is_multiple_of(per_commit) {
            tx.commit().await?;
            engine.db.analyse_grown_tables().await?;
            tx = begin().await?;
        }
    }
    if again {
        reopen_all(&mut tx).await?;
    }
    Ok((tx, reading.ingested))
}
