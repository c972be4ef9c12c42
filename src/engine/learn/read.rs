//! Has an analyst read a conversation, and puts the atoms in place of those that they supersede.

use std::time::Duration;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde::Serialize;
use sqlx::types::Json;
use uuid::Uuid;

use super::{index, openings, text_bytes, work_on};
use crate::db::{UserTx, sql};
use crate::domain::atom::{Reading, WENT_WELL};
use crate::domain::conversation::Message;
use crate::domain::error::Result;
use crate::domain::ids::{AtomId, SkillId, TrajectoryId, UserId};
use crate::domain::local::exchange::{Exchange, exchanges};
use crate::domain::relevance::request_digest;
use crate::domain::text::head;
use crate::domain::text::words::terms;
use crate::domain::{grounding, local};
use crate::engine::analysts::OwnKey;
use crate::engine::{Engine, Outcome, forget, skills, trajectories};
use crate::models::analyst;

const KEYWORDS_PER_ATOM: usize = 250;

#[derive(sqlx::FromRow)]
pub(super) struct Unread {
    conversation_id: String,
    started_at: DateTime<Utc>,
    revision: i32,
    changed_from: i32,
    shared_messages: i32,
    seconds_to_wait: f64,
    pub read_from: i32,
    replace_from: i32,
    /// By the position of the message.
    ratings: Vec<(i32, i16)>,
    pub filter_reason: Option<String>,
    project: Option<String>,
}

#[derive(Serialize)]
struct NewAtom {
    id: AtomId,
    keywords: Vec<String>,
    turns: Vec<Uuid>,
    #[serde(flatten)]
    reading: Reading,
}

pub(super) async fn unread(tx: &mut UserTx, id: TrajectoryId) -> Result<Option<Unread>> {
    Ok(sqlx::query_as(sql!("trajectories/unread")).bind(id).fetch_optional(&mut **tx).await?)
}

pub async fn read(engine: &Engine, user: UserId, id: TrajectoryId) -> Result<Outcome> {
    let mut tx = engine.db.begin(user).await?;
    sqlx::query(sql!("trajectories/start_reading")).bind(id).execute(&mut *tx).await?;
    let Some(work) = unread(&mut tx, id).await? else { return Ok(Outcome::Done) };
    if work.seconds_to_wait > 0.0 {
        return Ok(Outcome::Again(Duration::from_secs_f64(work.seconds_to_wait)));
    }
    let mut messages =
        if work.filter_reason.is_some() { Vec::new() } else { trajectories::messages(&mut tx, id).await? };
    for &(position, rating) in &work.ratings {
        if let Some(message) = messages.get_mut(position as usize) {
            message.rating = Some(rating as u8);
        }
    }
    let own_key = engine.own_key(&mut tx).await?;
    tx.commit().await?;

    let exchanges = work_on(text_bytes(&messages), || exchanges(&messages, work.read_from as usize));
    let readings = analyse(engine, user, own_key, &messages, &exchanges).await?;
    let own = readings.into_iter().filter_map(|reading| {
        reading.settled(&messages).within(work.project.as_deref()).beyond(work.shared_messages as usize)
    });
    let atoms = own
        .map(|reading| NewAtom {
            id: AtomId::at(work.started_at, &work.conversation_id, reading.span.start, work.revision),
            keywords: keywords(&reading, &exchanges),
            turns: messages[reading.span.clone()]
                .iter()
                .filter(|message| message.is_user_turn())
                .map(|turn| request_digest(&turn.text))
                .collect(),
            reading,
        })
        .collect_vec();

    let mut tx = engine.change_library(user).await?;
    let finish = sqlx::query_scalar(sql!("trajectories/finish_reading")).bind(id).bind(work.revision);
    if let Some(has_uses) = finish.fetch_optional(&mut *tx).await? {
        replace_atoms(&mut tx, id, &work, &atoms).await?;
        if has_uses {
            skills::trials::score_uses(&mut tx, &[id]).await?;
        }
        index::queue(&mut tx).await?;
    } else if sqlx::query("SELECT FROM evolution_trajectories WHERE id = $1")
        .bind(id)
        .fetch_optional(&mut *tx)
        .await?
        .is_none()
    {
        // It was forgotten while we read it, and reading may have cached its vectors again.
        forget::clear_embeddings(&mut tx).await?;
    }
    tx.commit().await?;
    Ok(Outcome::Done)
}

async fn analyse(
    engine: &Engine,
    user: UserId,
    own_key: Option<OwnKey>,
    messages: &[Message],
    exchanges: &[Exchange],
) -> Result<Vec<Reading>> {
    let Some(first) = exchanges.first() else { return Ok(Vec::new()) };
    if let Some(model) = engine.model_with(user, own_key).await? {
        let claims = analyst::read::claims(&model.chat, &model.meter("read", None), messages, first.span.start).await?;
        return Ok(work_on(text_bytes(messages), || grounding::readings(messages, exchanges, claims)));
    }
    let space = engine.space(user).await?;
    let learned = openings::learned(engine, user, &space).await?;
    let texts = exchanges.iter().flat_map(Exchange::texts).cloned().collect_vec();
    let mut meanings = engine.meanings_where_possible(user, &space, &texts).await?;
    meanings.0.extend(learned.reference.0.clone());
    Ok(work_on(text_bytes(messages), || local::read::read(messages, exchanges, &learned.openings, &meanings)))
}

fn keywords(reading: &Reading, exchanges: &[Exchange]) -> Vec<String> {
    let first = exchanges.partition_point(|exchange| exchange.span.start < reading.span.start);
    let own = || exchanges[first..].iter().take_while(|exchange| exchange.span.start < reading.span.end);
    let asked =
        own().flat_map(|exchange| terms(head(&exchange.own, 2000)).into_iter().chain(exchange.asked_terms.clone()));
    let all = terms(&reading.intent)
        .into_iter()
        .chain(terms(&reading.summary))
        .chain(asked)
        .chain(reading.terms.keys().cloned());
    all.chain(own().flat_map(|exchange| exchange.reply_terms.clone())).unique().take(KEYWORDS_PER_ATOM).collect()
}

async fn replace_atoms(tx: &mut UserTx, trajectory: TrajectoryId, work: &Unread, atoms: &[NewAtom]) -> Result<()> {
    let withdraw = sqlx::query_scalar(sql!("atoms/withdraw")).bind(trajectory).bind(work.replace_from);
    let withdrawn: Json<Vec<serde_json::Value>> =
        if work.revision > 1 { withdraw.fetch_one(&mut **tx).await? } else { Json(Vec::new()) };
    sqlx::query(sql!("atoms/insert")).bind(trajectory).bind(Json(atoms)).execute(&mut **tx).await?;
    trajectories::advance(tx, &[trajectory], work.filter_reason.as_deref()).await?;
    if !withdrawn.is_empty() {
        let inherit = sqlx::query_scalar(sql!("atoms/inherit"))
            .bind(trajectory)
            .bind(withdrawn)
            .bind(work.changed_from)
            .bind(WENT_WELL);
        let affected: Vec<SkillId> = inherit.fetch_all(&mut **tx).await?;
        for skill in affected {
            skills::evidence_changed(tx, skill).await?;
        }
    }
    Ok(())
}
