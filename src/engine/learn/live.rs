//! Conversations that a platform sends while they go on, and the ratings that their users give.

use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ingest::{Redacted, Submission, reopen, submit};
use super::{text_bytes, told_secrets, work_on};
use crate::db::{Lock, UserTx};
use crate::domain::conversation::{Conversation, Message};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::{TrajectoryId, UserId};
use crate::domain::redact::redact_further_turns;
use crate::domain::resubmission::{continue_with, id_of_its_own, is_another, is_rewound, opening, place_at};
use crate::engine::{Engine, tombstones, trajectories};
use crate::formats::{MAX_MESSAGES, check_id, check_limits};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Accepted {
    pub result: Submission,
    /// The id that it has here.
    pub conversation_id: String,
    /// How many messages are stored now, which is the next `offset`.
    pub message_count: usize,
}

/// Stores a conversation, whole or as further turns, and returns once that is durable.
///
/// `offset` is the position of the first message. Without it, that is worked out from what is stored. What comes
/// `from_file` gets an id of its own if another conversation has taken this one.
pub async fn submit_live(
    engine: &Engine,
    user: UserId,
    mut conversation: Conversation,
    offset: Option<usize>,
    ended: bool,
    from_file: bool,
) -> Result<Accepted> {
    let mut tx = engine.db.begin_locked(user, Lock::Conversations).await?;
    let (mut known, mut stored) = stored_as(&mut tx, &conversation.id).await?;
    // One that opens as it is stored is the same, and needs no redacted copy to tell.
    if from_file && known.is_some() && opening(&stored) != opening(&conversation.messages) {
        let Redacted(comparable) = conversation.clone().into();
        if is_another(&stored, &comparable) {
            conversation.id = id_of_its_own(&comparable);
            (known, stored) = stored_as(&mut tx, &conversation.id).await?;
        }
    }
    if known.is_none() && offset > Some(0) && tombstones::is_forgotten(&mut tx, &conversation.id, &[]).await? {
        return Ok(Accepted { result: Submission::Forgotten, conversation_id: conversation.id, message_count: 0 });
    }
    if let Some(offset) = offset.filter(|offset| *offset > stored.len()) {
        let gap = format!("the offset is {offset}, but only {} messages are stored", stored.len());
        return Err(Error::new(ErrorKind::Conflict, gap).with_hint("Send the whole conversation."));
    }
    // The stored messages have lost their secrets, and these have to be compared with them.
    let earlier = match known {
        Some(_) => told_secrets::load(engine, &mut tx, &conversation.id).await?,
        None => Some(Vec::new()),
    };
    let mut traces = earlier.clone().unwrap_or_default();
    traces.extend(work_on(text_bytes(&conversation.messages), || redact_further_turns(&mut conversation, &traces)));
    if earlier.is_none() && offset != Some(0) {
        let cause = "the conversation has told a password that this server cannot know again";
        return Err(Error::new(ErrorKind::Conflict, cause)
            .with_hint("Send it whole, with offset 0. Servers that share SKILLMILL_SECRET_KEY do not need that."));
    }
    let sent = conversation.messages.len();
    conversation.messages = match offset {
        Some(offset) => place_at(stored, conversation.messages, offset),
        None if is_rewound(&stored, &conversation) => conversation.messages,
        None => continue_with(stored, conversation.messages),
    };
    check_limits(&conversation)?;
    let message_count = conversation.messages.len();
    // Redacted once more as a whole, as a new message may answer a stored question about a password.
    if message_count > sent {
        traces.extend(work_on(text_bytes(&conversation.messages), || redact_further_turns(&mut conversation, &[])));
    }
    let (id, traces) = (conversation.id.clone(), traces.into_iter().unique().collect_vec());
    let result =
        submit(&mut tx, known, Redacted(conversation), if ended { Duration::ZERO } else { engine.quiet() }).await?;
    if result != Submission::Forgotten && earlier.as_ref() != Some(&traces) {
        told_secrets::store(engine, &mut tx, &id, &traces).await?;
    }
    tx.commit().await?;
    Ok(Accepted {
        message_count: if result == Submission::Forgotten { 0 } else { message_count },
        conversation_id: id,
        result,
    })
}

async fn stored_as(tx: &mut UserTx, conversation_id: &str) -> Result<(Option<TrajectoryId>, Vec<Message>)> {
    let Some(id) = trajectories::find(tx, conversation_id).await? else { return Ok((None, Vec::new())) };
    Ok((Some(id), trajectories::messages(tx, id).await?))
}

/// Rates the task that holds a message, by default the last one stored, and gives that message's position.
pub async fn rate(
    engine: &Engine,
    user: UserId,
    conversation_id: &str,
    message: Option<u32>,
    rating: u8,
) -> Result<i32> {
    check_id(conversation_id)?;
    if !(1..=10).contains(&rating) || message.is_some_and(|message| message as usize >= MAX_MESSAGES) {
        return Err(Error::invalid(format!("a rating is from 1 to 10, for a message below {MAX_MESSAGES}")));
    }
    let mut tx = engine.db.begin_locked(user, Lock::Conversations).await?;
    let find = "SELECT id, message_count, changed_from IS NULL OR due_at <= now() FROM evolution_trajectories WHERE conversation_id = $1";
    let stored: Option<(TrajectoryId, i32, bool)> =
        sqlx::query_as(find).bind(conversation_id).fetch_optional(&mut *tx).await?;
    let position = message.map(|message| message as i32).or(stored.map(|(_, count, _)| (count - 1).max(0)));
    let position = position
        .ok_or_else(|| Error::not_found("the conversation is not stored yet, so the rating has to name its message"))?;
    if tombstones::is_forgotten(&mut tx, conversation_id, &[]).await? {
        return Ok(position);
    }
    let store = "INSERT INTO turn_ratings AS known (conversation_id, position, rating) VALUES ($1, $2, $3) \
        ON CONFLICT (user_id, conversation_id, position) DO UPDATE SET rating = $3 WHERE known.rating <> $3";
    let is_news = sqlx::query(store)
        .bind(conversation_id)
        .bind(position)
        .bind(i16::from(rating))
        .execute(&mut *tx)
        .await?
        .rows_affected()
        == 1;
    if let Some((id, _, is_settled)) = stored.filter(|(_, count, _)| is_news && position < *count) {
        reopen(&mut tx, id, i32::MAX, position, if is_settled { Duration::ZERO } else { engine.quiet() }).await?;
    }
    tx.commit().await?;
    Ok(position)
}
