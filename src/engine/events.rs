//! The history of every change to a user's skills.

use chrono::{DateTime, Utc};
use serde::Serialize;
use utoipa::ToSchema;

use super::Engine;
use crate::db::sql;
use crate::domain::error::Result;
use crate::domain::ids::UserId;
use crate::domain::page::{Page, Window};
use crate::domain::skill::EventKind;

#[derive(Debug, Serialize, sqlx::FromRow, ToSchema)]
pub struct Event {
    #[serde(skip)]
    id: i64,
    pub skill: String,
    pub event_type: EventKind,
    pub description: String,
    pub version_before: Option<i32>,
    pub version_after: Option<i32>,
    pub created_at: DateTime<Utc>,
}

/// Newest first.
pub async fn list(
    engine: &Engine,
    user: UserId,
    skill: Option<&str>,
    kind: Option<EventKind>,
    window: &Window,
) -> Result<Page<Event>> {
    let list =
        sqlx::query_as(sql!("events/list")).bind(skill).bind(kind).bind(window.rows()).bind(window.position::<i64>()?);
    Ok(window.page(list.fetch_all(&mut *engine.db.begin(user).await?).await?, |last: &Event| last.id.to_string()))
}
