//! Takes a conversation's facet, within the daily limit, and brings facets to the matrices.

use chrono::{DateTime, TimeDelta, Utc};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use utoipa::ToSchema;

use super::state::{self, AGENT, Sitting, StoredFacet};
use super::{Status, to_yaml};
use crate::db::UserTx;
use crate::domain::conversation::Message;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::UserId;
use crate::domain::soul::facet::{Entry, Facet, has_room, one_for_each_matrix};
use crate::domain::soul::matrix::{Dimension, Observation};
use crate::domain::soul::observer::{OwnWords, Task};
use crate::domain::soul::profile::asks_for;
use crate::engine::{Engine, trajectories};
use crate::models::analyst;

const MOST_ENTRIES: usize = 100;

#[derive(Debug, Deserialize, ToSchema, clap::Args)]
pub struct Session {
    /// The id of a stored conversation
    #[arg(long)]
    pub session_id: String,
    /// Past the daily limit, the conversation whose facet this one takes the place of
    #[arg(long, value_name = "ID")]
    pub replace: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Extracted {
    pub status: Status,
    /// Null when nothing was stored.
    pub memory_id: Option<i64>,
    /// What was recorded, or would have been.
    pub facet: Facet,
    /// Past the daily limit, the facets that it could take the place of.
    pub replaceable: Vec<StoredFacet>,
}

/// The counts are of entries.
#[derive(Debug, Serialize, ToSchema)]
pub struct Supplied {
    pub stored_count: usize,
    pub skipped_low_confidence: usize,
    /// Their evidence is not among the user's words in that conversation.
    pub skipped_no_evidence: usize,
    /// They are neutral, or another for the same matrix is more confident.
    pub skipped_surplus: usize,
    pub skipped_rate_limit: usize,
    #[serde(flatten)]
    pub extracted: Extracted,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct MatrixUpdate {
    pub status: Status,
    pub values_changed: bool,
    /// Whether the matrices have moved enough, or enough facets have come, for the profile to be made again.
    pub synthesis_due: bool,
}

struct Material {
    messages: Vec<Message>,
    words: OwnWords,
    tasks: Vec<Task>,
}

async fn material(tx: &mut UserTx, session_id: &str) -> Result<Material> {
    let id = trajectories::require(tx, session_id).await?;
    let tasks = sqlx::query_as(
        "SELECT intent, summary, score FROM atoms WHERE trajectory_id = $1 AND NOT small_talk ORDER BY start_message LIMIT 1000",
    );
    let (tasks, messages) = (tasks.bind(id).fetch_all(&mut **tx).await?, trajectories::messages(tx, id).await?);
    Ok(Material { words: tokio::task::block_in_place(|| OwnWords::of(&messages)), messages, tasks })
}

pub(super) async fn analyse(engine: &Engine, user: UserId, session_id: &str) -> Result<Facet> {
    let Material { messages, words, tasks } = material(&mut engine.db.begin(user).await?, session_id).await?;
    match engine.model_for(user).await? {
        Some(model) => analyst::facet::facet(&model.chat, &model.meter("observe", None), &messages, &words).await,
        None => Ok(words.facet(&tasks)),
    }
}

/// The conversation's facet, unless it quotes words that have been replaced since, or `is_outdated`. Then it is taken back.
pub(super) async fn current_facet(
    engine: &Engine,
    user: UserId,
    session_id: &str,
    is_outdated: impl Fn(&OwnWords, &Facet) -> bool,
) -> Result<Option<StoredFacet>> {
    let mut sitting = Sitting::begin(engine, user).await?;
    let known =
        state::facets(&mut sitting.tx, None).await?.into_iter().find(|stored| stored.facet.session_id == session_id);
    let Some(known) = known else { return Ok(None) };
    let Material { words, .. } = material(&mut sitting.tx, session_id).await?;
    if known.facet.proposed_adjustments.iter().all(|asked| words.supports(asked)) && !is_outdated(&words, &known.facet)
    {
        return Ok(Some(known));
    }
    take_back(&mut sitting, known).await?;
    sitting.commit().await.map(|()| None)
}

/// A conversation that has a facet keeps it, and costs no second call.
pub async fn extract(engine: &Engine, user: UserId, session: &Session) -> Result<Extracted> {
    let known = current_facet(engine, user, &session.session_id, |_, _| false).await?;
    match known {
        Some(StoredFacet { memory_id, facet, .. }) => {
            Ok(Extracted { status: Status::Ok, memory_id: Some(memory_id), facet, replaceable: Vec::new() })
        }
        None => store(engine, user, session, analyse(engine, user, &session.session_id).await?, None).await,
    }
}

pub async fn supply(engine: &Engine, user: UserId, session: &Session, entries: &[Entry]) -> Result<Supplied> {
    if entries.len() > MOST_ENTRIES {
        return Err(Error::too_large(format!("a facet may have {MOST_ENTRIES} entries")));
    }
    let Material { words, tasks, .. } = material(&mut engine.db.begin(user).await?, &session.session_id).await?;
    let ranked = entries.iter().sorted_by(|left, right| right.confidence.total_cmp(&left.confidence));
    let mut kept: Vec<_> =
        ranked.map(|entry| entry.adjustment().map(|adjustment| (entry.confidence, adjustment))).try_collect()?;
    let skipped_low_confidence =
        kept.extract_if(.., |(confidence, _)| *confidence < engine.settings.soul.observe.min_confidence).count();
    let skipped_no_evidence = kept
        .extract_if(.., |(_, adjustment)| adjustment.as_ref().is_some_and(|adjustment| !words.supports(adjustment)))
        .count();
    let proposed_adjustments = one_for_each_matrix(kept.iter().filter_map(|(_, adjustment)| adjustment.clone()));
    let (count, facet) = (proposed_adjustments.len(), Facet { proposed_adjustments, ..words.facet(&tasks) });
    let extracted = match count {
        0 => Extracted { status: Status::Ok, memory_id: None, facet, replaceable: Vec::new() },
        _ => store(engine, user, session, facet, None).await?,
    };
    let stored_count = extracted.memory_id.map_or(0, |_| count);
    Ok(Supplied {
        stored_count,
        skipped_low_confidence,
        skipped_no_evidence,
        skipped_surplus: kept.len() - count,
        skipped_rate_limit: count - stored_count,
        extracted,
    })
}

/// The facet counts at `time`, or else now.
pub(super) async fn store(
    engine: &Engine,
    user: UserId,
    session: &Session,
    facet: Facet,
    time: Option<DateTime<Utc>>,
) -> Result<Extracted> {
    let mut sitting = Sitting::begin(engine, user).await?;
    // It may have been forgotten while a model read it.
    trajectories::require(&mut sitting.tx, &session.session_id).await?;
    let now = sqlx::query_scalar("SELECT clock_timestamp()").fetch_one(&mut *sitting.tx).await?;
    let facet = Facet {
        session_id: session.session_id.clone(),
        user: sitting.user.clone(),
        timestamp: time.unwrap_or(now),
        ..facet
    };
    let mut near = state::facets(&mut sitting.tx, None).await?;
    if near.iter().any(|stored| stored.facet.session_id == facet.session_id) {
        return Err(Error::new(ErrorKind::Conflict, "the conversation has a facet already"));
    }
    near.retain(|stored| (stored.facet.timestamp - facet.timestamp).abs() < TimeDelta::hours(24));
    if let Some(replaced) = &session.replace {
        let replaced = near.extract_if(.., |stored| stored.facet.session_id == *replaced).next();
        take_back(
            &mut sitting,
            replaced
                .ok_or_else(|| Error::not_found("that conversation has no facet of the last 24 hours to replace"))?,
        )
        .await?;
    }
    if !has_room(
        &near.iter().map(|stored| stored.facet.timestamp).collect_vec(),
        facet.timestamp,
        sitting.settings.observe.max_facets_per_day,
    ) {
        return Ok(Extracted { status: Status::Blocked, memory_id: None, facet, replaceable: near });
    }
    let insert = sqlx::query_scalar("SELECT insert_insight_facet($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)");
    let insert = insert
        .bind(&facet.user)
        .bind(&facet.session_id)
        .bind(to_yaml(&facet))
        .bind(facet.session_type)
        .bind(facet.outcome);
    let insert = insert.bind(&facet.underlying_goal).bind(&facet.brief_summary).bind(Json(&facet.user_signals));
    let memory_id = insert
        .bind(Json(&facet.agent_performance))
        .bind(Json(&facet.proposed_adjustments))
        .bind(AGENT)
        .fetch_one(&mut *sitting.tx)
        .await?;
    let date = sqlx::query("UPDATE insight_facets SET observed_at = $2 WHERE memory_id = $1");
    date.bind(memory_id).bind(facet.timestamp).execute(&mut *sitting.tx).await?;
    sitting.commit().await?;
    Ok(Extracted { status: Status::Ok, memory_id: Some(memory_id), facet, replaceable: Vec::new() })
}

/// An observation that has been counted is outweighed, or replacing would be a way around the daily limit.
async fn take_back(sitting: &mut Sitting<'_>, StoredFacet { memory_id, applied, facet }: StoredFacet) -> Result<()> {
    sqlx::query("DELETE FROM agent_memories WHERE id = $1").bind(memory_id).execute(&mut *sitting.tx).await?;
    let still_waited = sitting.soul.withdraw(memory_id);
    for asked in facet.proposed_adjustments.iter().filter(|asked| applied && !still_waited.contains(&asked.dimension)) {
        observe(sitting, asked.dimension, Observation { facet: memory_id, direction: asked.direction.opposite() })
            .await?;
    }
    Ok(())
}

async fn observe(sitting: &mut Sitting<'_>, dimension: Dimension, observation: Observation) -> Result<bool> {
    let Some(moved) = sitting.soul.observe(dimension, observation, sitting.settings) else { return Ok(false) };
    let reason =
        format!("{} conversations asked for {}.", moved.facets.len(), asks_for(dimension, observation.direction));
    sitting.record(moved, &reason).await.map(|()| true)
}

/// Brings the facets that are new to the buffers, oldest first, and says whether a value moved.
///
/// The evidence is checked here once more, since a facet may have been stored through SQL.
pub(super) async fn apply_new_facets(sitting: &mut Sitting<'_>) -> Result<bool> {
    let mut has_moved = false;
    for StoredFacet { memory_id, facet, .. } in
        state::facets(&mut sitting.tx, None).await?.into_iter().rev().filter(|stored| !stored.applied)
    {
        let words = match trajectories::find(&mut sitting.tx, &facet.session_id).await? {
            Some(id) => OwnWords::of(&trajectories::messages(&mut sitting.tx, id).await?),
            None => OwnWords::of(&[]),
        };
        let founded = one_for_each_matrix(facet.proposed_adjustments.into_iter().filter(|asked| words.supports(asked)));
        for asked in &founded {
            has_moved |=
                observe(sitting, asked.dimension, Observation { facet: memory_id, direction: asked.direction }).await?;
        }
        let mark =
            sqlx::query("UPDATE insight_facets SET applied = true, proposed_adjustments = $2 WHERE memory_id = $1");
        mark.bind(memory_id).bind(Json(founded)).execute(&mut *sitting.tx).await?;
        sitting.soul.synthesis.facets_since += 1;
        sitting.soul.synthesis.awaits_pass = true;
    }
    Ok(has_moved)
}

pub async fn update_matrix(engine: &Engine, user: UserId) -> Result<MatrixUpdate> {
    let mut sitting = Sitting::begin(engine, user).await?;
    let values_changed = apply_new_facets(&mut sitting).await?;
    let synthesis_due = sitting.soul.is_due(sitting.settings);
    sitting.commit().await.map(|()| MatrixUpdate { status: Status::Ok, values_changed, synthesis_due })
}
