//! Stored conversations.

use std::ops::Range;

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::types::Json;
use uuid::Uuid;

use super::Engine;
use super::atoms::{self, ListedAtom};
use crate::db::{UserTx, sql};
use crate::domain::atom::TrajectoryStatus;
use crate::domain::conversation::{Conversation, Message};
use crate::domain::error::{Error, Result};
use crate::domain::ids::{TrajectoryId, UserId};
use crate::domain::page::{Page, Window};

#[derive(Debug, Serialize, sqlx::FromRow, utoipa::ToSchema)]
pub struct ListedTrajectory {
    #[serde(skip)]
    id: TrajectoryId,
    pub conversation_id: String,
    pub status: TrajectoryStatus,
    pub reason: Option<String>,
    pub project: Option<String>,
    pub started_at: DateTime<Utc>,
    pub user_turns: i32,
    pub atom_count: i64,
    /// The skills that it fed.
    pub skills: Vec<String>,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct ShownTrajectory {
    #[serde(flatten)]
    pub conversation: Conversation,
    pub status: TrajectoryStatus,
    /// Its tasks, each with the skill that it fed.
    pub atoms: Vec<ListedAtom>,
}

/// Newest first.
pub async fn list(
    engine: &Engine,
    user: UserId,
    status: Option<TrajectoryStatus>,
    project: Option<&str>,
    window: &Window,
) -> Result<Page<ListedTrajectory>> {
    let list = sqlx::query_as(sql!("trajectories/list"))
        .bind(status)
        .bind(project)
        .bind(window.rows())
        .bind(window.position::<Uuid>()?);
    Ok(window
        .page(list.fetch_all(&mut *engine.db.begin(user).await?).await?, |last: &ListedTrajectory| last.id.to_string()))
}

/// The conversation as it is stored, which is without its secrets.
pub async fn show(engine: &Engine, user: UserId, conversation_id: &str) -> Result<ShownTrajectory> {
    let mut tx = engine.db.begin(user).await?;
    let id = require(&mut tx, conversation_id).await?;
    let about = "SELECT project, started_at, status, ARRAY(SELECT id FROM atoms WHERE trajectory_id = $1 ORDER BY start_message) \
        FROM evolution_trajectories WHERE id = $1";
    let (project, started_at, status, atoms) = sqlx::query_as(about).bind(id).fetch_one(&mut *tx).await?;
    let (messages, origin) = (messages(&mut tx, id).await?, Default::default());
    let conversation = Conversation { id: conversation_id.into(), project, started_at, messages, origin };
    Ok(ShownTrajectory { conversation, status, atoms: atoms::load(&mut tx, atoms).await? })
}

pub(super) async fn find(tx: &mut UserTx, conversation_id: &str) -> Result<Option<TrajectoryId>> {
    let find = sqlx::query_scalar("SELECT id FROM evolution_trajectories WHERE conversation_id = $1");
    Ok(find.bind(conversation_id).fetch_optional(&mut **tx).await?)
}

pub(super) async fn require(tx: &mut UserTx, conversation_id: &str) -> Result<TrajectoryId> {
    find(tx, conversation_id).await?.ok_or_else(|| {
        Error::not_found(format!("there is no conversation {conversation_id:?}"))
            .with_hint("`skillmill trajectories list` shows the ids.")
    })
}

pub(super) async fn messages(tx: &mut UserTx, id: TrajectoryId) -> Result<Vec<Message>> {
    messages_in(tx, id, 0..i32::MAX).await
}

pub(super) async fn messages_in(tx: &mut UserTx, id: TrajectoryId, span: Range<i32>) -> Result<Vec<Message>> {
    let load = "SELECT message FROM trajectory_messages \
        WHERE trajectory_id = $1 AND position >= $2 AND position < $3 ORDER BY position";
    let rows: Vec<Json<Message>> =
        sqlx::query_scalar(load).bind(id).bind(span.start).bind(span.end).fetch_all(&mut **tx).await?;
    Ok(rows.into_iter().map(|row| row.0).collect())
}

/// Brings the status of trajectories in line with their atoms. `reason` is given to one that has no task.
pub(super) async fn advance(tx: &mut UserTx, ids: &[TrajectoryId], reason: Option<&str>) -> Result<()> {
    sqlx::query(sql!("trajectories/advance")).bind(ids).bind(reason).execute(&mut **tx).await?;
    Ok(())
}
