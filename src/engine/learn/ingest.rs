//! Stores a conversation, and queues whatever part of it is new.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use uuid::Uuid;

use crate::db::queue::Job;
use crate::db::{UserTx, sql};
use crate::domain::conversation::{Conversation, Message};
use crate::domain::error::Result;
use crate::domain::ids::{TrajectoryId, fingerprint};
use crate::domain::loaded_skills::loaded_skills;
use crate::domain::redact::{redact_conversation, secret_in_id};
use crate::domain::relevance::request_digest;
use crate::domain::resubmission::{chain, combine, first_news, id_of_its_own, is_another, is_rewound};
use crate::engine::{tombstones, trajectories};

/// A conversation that goes on and on is read each time that it has gained this many user turns.
const TURNS_PER_READING: i32 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Submission {
    New,
    Updated,
    Unchanged,
    Forgotten,
}

/// A conversation without its secrets, which is the only kind that can be stored.
pub struct Redacted(pub(in crate::engine) Conversation);

impl From<Conversation> for Redacted {
    fn from(mut conversation: Conversation) -> Self {
        if secret_in_id(&conversation.id).is_some() {
            conversation.id = fingerprint(conversation.id.as_bytes()).simple().to_string();
        }
        // What was abandoned is compared with stored text, and so has to lose the same secrets.
        let kept = conversation.messages.len();
        conversation.messages.append(&mut conversation.origin.abandoned);
        redact_conversation(&mut conversation);
        conversation.origin.abandoned = conversation.messages.split_off(kept);
        Self(conversation)
    }
}

/// Like [`submit`], for a file, which may hold only a part of what is stored.
pub(super) async fn submit_filed(
    tx: &mut UserTx,
    Redacted(mut conversation): Redacted,
    quiet: Duration,
) -> Result<Submission> {
    let (mut known, mut changed) = compare(tx, &conversation).await?;
    if changed.as_ref().is_some_and(|stored| is_another(stored, &conversation)) {
        conversation.id = id_of_its_own(&conversation);
        (known, changed) = compare(tx, &conversation).await?;
    }
    if let Some(stored) = changed.filter(|stored| !is_rewound(stored, &conversation)) {
        conversation.messages = combine(stored, conversation.messages);
    }
    submit(tx, known, Redacted(conversation), quiet).await
}

/// What is stored under the conversation's id, with its messages if the two part somewhere.
async fn compare(tx: &mut UserTx, conversation: &Conversation) -> Result<(Option<TrajectoryId>, Option<Vec<Message>>)> {
    let Some(id) = trajectories::find(tx, &conversation.id).await? else { return Ok((None, None)) };
    let stored = stored_chain(tx, id).await?;
    let parts = first_news(&stored, &chain(&conversation.messages)).is_some_and(|news| news < stored.len());
    Ok((Some(id), if parts { Some(trajectories::messages(tx, id).await?) } else { None }))
}

async fn stored_chain(tx: &mut UserTx, id: TrajectoryId) -> Result<Vec<Uuid>> {
    let load = sqlx::query_scalar("SELECT chain FROM trajectory_messages WHERE trajectory_id = $1 ORDER BY position");
    Ok(load.bind(id).fetch_all(&mut **tx).await?)
}

/// Puts a conversation in place of its stored text, if it is `known`.
///
/// What is new is read after `quiet` has passed without more. The caller holds the lock on conversations.
pub(super) async fn submit(
    tx: &mut UserTx,
    known: Option<TrajectoryId>,
    Redacted(conversation): Redacted,
    quiet: Duration,
) -> Result<Submission> {
    let Conversation { id: conversation_id, project, started_at, messages, .. } = conversation;
    let links = chain(&messages);
    if tombstones::is_forgotten(tx, &conversation_id, &links).await? {
        return Ok(Submission::Forgotten);
    }
    let id = known.unwrap_or_else(TrajectoryId::generate);
    let mut news = 0;
    if known.is_some() {
        let stored = stored_chain(tx, id).await?;
        let Some(position) = first_news(&stored, &links) else {
            if quiet.is_zero() {
                read_now(tx, id).await?;
            }
            return Ok(Submission::Unchanged);
        };
        news = position;
        let supersede = sqlx::query(sql!("trajectories/supersede")).bind(id).bind(&conversation_id).bind(news as i32);
        supersede.bind(stored.len() as i32).execute(&mut **tx).await?;
    }
    let user_turns = messages.iter().filter(|message| message.is_user_turn()).count();
    let new_messages: Vec<_> = messages[news..].iter().map(Json).collect();
    let store = sqlx::query(sql!("trajectories/submit")).bind(id).bind(conversation_id).bind(project).bind(started_at);
    let store = store.bind(messages.len() as i32).bind(user_turns as i32).bind(news as i32);
    store.bind(&links[news..]).bind(new_messages).execute(&mut **tx).await?;
    record_loaded_skills(tx, id, &messages, news).await?;
    reopen(tx, id, news as i32, news as i32, quiet).await?;
    if known.is_none() {
        return Ok(Submission::New);
    }
    reopen_forks(tx, &[id], news as i32).await?;
    Ok(Submission::Updated)
}

/// A skill that an agent loaded from its folder was used for the request before that.
async fn record_loaded_skills(tx: &mut UserTx, id: TrajectoryId, messages: &[Message], from: usize) -> Result<()> {
    for loaded in loaded_skills(messages).into_iter().filter(|loaded| loaded.position >= from) {
        if let Some(request) = messages[..=loaded.position].iter().rfind(|message| message.is_user_turn()) {
            let record = sqlx::query(sql!("recall/record_loaded")).bind(id).bind(loaded.name);
            record.bind(request_digest(&request.text)).execute(&mut **tx).await?;
        }
    }
    Ok(())
}

/// Queues every stored conversation to be read anew.
pub(super) async fn reopen_all(tx: &mut UserTx) -> Result<()> {
    let all: Vec<TrajectoryId> =
        sqlx::query_scalar("SELECT id FROM evolution_trajectories ORDER BY id").fetch_all(&mut **tx).await?;
    for id in all {
        reopen(tx, id, i32::MAX, 0, Duration::ZERO).await?;
    }
    Ok(())
}

/// Lets forks count for themselves what their origins no longer hold, from message `lost_from` on.
pub(in crate::engine) async fn reopen_forks(tx: &mut UserTx, origins: &[TrajectoryId], lost_from: i32) -> Result<()> {
    let find = sqlx::query_scalar(
        "SELECT id FROM evolution_trajectories WHERE shares_with = ANY($1) AND shared_messages > $2",
    );
    for fork in find.bind(origins).bind(lost_from).fetch_all(&mut **tx).await? {
        reopen(tx, fork, i32::MAX, lost_from, Duration::ZERO).await?;
    }
    Ok(())
}

pub(super) async fn reopen(
    tx: &mut UserTx,
    id: TrajectoryId,
    changed_from: i32,
    read_from: i32,
    quiet: Duration,
) -> Result<()> {
    let reopen = sqlx::query_scalar(sql!("trajectories/reopen")).bind(id).bind(changed_from).bind(read_from);
    match reopen.bind(quiet.as_secs_f64()).bind(TURNS_PER_READING).fetch_optional(&mut **tx).await? {
        Some(seconds) => tx.enqueue_after(Job::Read { trajectory: id }, Duration::from_secs_f64(seconds)).await,
        None => Ok(()),
    }
}

/// Ends the wait of what is unread, if anything is.
async fn read_now(tx: &mut UserTx, trajectory: TrajectoryId) -> Result<()> {
    let hasten = "UPDATE evolution_trajectories SET due_at = now() WHERE id = $1 AND changed_from IS NOT NULL";
    match sqlx::query(hasten).bind(trajectory).execute(&mut **tx).await?.rows_affected() {
        0 => Ok(()),
        _ => tx.enqueue(Job::Read { trajectory }).await,
    }
}
