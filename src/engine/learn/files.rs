//! Feeds files and folders to ingest, a conversation at a time.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::PathBuf;

use serde::Serialize;
use tokio::sync::mpsc;
use uuid::Uuid;

use super::estimate::{Estimate, estimate};
use super::ingest::{Redacted, Submission, reopen_all, submit_filed};
use crate::db::{Lock, UserTx};
use crate::domain::conversation::Conversation;
use crate::domain::error::{Context, Result};
use crate::domain::ids::UserId;
use crate::domain::progress::Unit;
use crate::domain::resubmission::fingerprint;
use crate::engine::Engine;
use crate::formats::{Item, Problem, read_paths};

const CONVERSATIONS_PER_COMMIT: u64 = 200;

#[derive(Debug, Default, Serialize)]
pub struct Ingested {
    pub new: u64,
    pub updated: u64,
    pub unchanged: u64,
    /// Not stored, because the user had them forgotten.
    pub forgotten: u64,
    /// Files in a folder that hold no conversations.
    pub skipped_files: u64,
    pub problems: Vec<Problem>,
}

impl Ingested {
    pub fn conversations(&self) -> u64 {
        self.new + self.updated + self.unchanged + self.forgotten
    }
}

/// With `again`, every stored conversation is queued too.
pub async fn ingest(engine: &Engine, user: UserId, paths: &[PathBuf], again: bool) -> Result<Ingested> {
    let (tx, ingested) = feed(engine, user, paths, again, CONVERSATIONS_PER_COMMIT).await?;
    tx.commit().await?;
    Ok(ingested)
}

/// What learning would cost. It ingests in a transaction that it rolls back, so the count is exact and nothing stays.
pub async fn dry_run(engine: &Engine, user: UserId, paths: &[PathBuf], again: bool) -> Result<(Ingested, Estimate)> {
    let (mut tx, ingested) = feed(engine, user, paths, again, u64::MAX).await?;
    Ok((ingested, estimate(engine, &mut tx).await?))
}

enum Read {
    Conversation(Redacted),
    Problem(Problem),
    Skipped,
}

async fn feed(
    engine: &Engine,
    user: UserId,
    paths: &[PathBuf],
    again: bool,
    per_commit: u64,
) -> Result<(UserTx, Ingested)> {
    let (sender, mut receiver) = mpsc::channel(2);
    let paths = paths.to_vec();
    let reader = tokio::task::spawn_blocking(move || {
        let mut seen = HashMap::new();
        read_paths(&paths, &mut |item| {
            let read = match item {
                Item::Conversation(conversation) => Read::Conversation(with_own_id(conversation, &mut seen).into()),
                Item::Problem(problem) => Read::Problem(problem),
                Item::Skipped(_) => Read::Skipped,
            };
            if sender.blocking_send(read).is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
    });
    let begin = || async {
        let mut tx = engine.db.begin(user).await?;
        tx.lock(Lock::Conversations).await.map(|()| tx)
    };
    let (mut tx, mut ingested) = (begin().await?, Ingested::default());
    while let Some(read) = receiver.recv().await {
        match read {
            Read::Problem(problem) => ingested.problems.push(problem),
            Read::Skipped => ingested.skipped_files += 1,
            Read::Conversation(conversation) => {
                *match submit_filed(&mut tx, conversation).await? {
                    Submission::New => &mut ingested.new,
                    Submission::Updated => &mut ingested.updated,
                    Submission::Unchanged => &mut ingested.unchanged,
                    Submission::Forgotten => &mut ingested.forgotten,
                } += 1;
                engine.progress.update("Storing conversations", ingested.conversations(), None, Unit::Items);
                if ingested.conversations().is_multiple_of(per_commit) {
                    tx.commit().await?;
                    tx = begin().await?;
                }
            }
        }
    }
    reader.await.context("reading the files")?;
    if again {
        reopen_all(&mut tx).await?;
    }
    Ok((tx, ingested))
}

/// Two files may both number their conversations from one. Within a run, a conversation that opens differently from
/// an earlier one with its id gets an id of its own, or each would overwrite the other.
fn with_own_id(mut conversation: Conversation, seen: &mut HashMap<String, Uuid>) -> Conversation {
    let opening =
        conversation.messages.iter().find(|message| message.is_user_turn()).map_or("", |message| &message.text);
    let opening = fingerprint(opening.as_bytes());
    if *seen.entry(conversation.id.clone()).or_insert(opening) != opening {
        conversation.id = format!("{}~{:08x}", conversation.id, opening.as_fields().0);
    }
    conversation
}
