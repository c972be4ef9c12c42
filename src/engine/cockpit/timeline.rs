//! Milestones: the changes to skills, each with what was learned and from which conversations.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::db::sql;
use crate::domain::error::Result;
use crate::domain::ids::UserId;
use crate::domain::page::{Page, Window};
use crate::domain::skill::EventKind;
use crate::engine::Engine;

/// An update is major when it rests on a task of at least this weight.
const MAJOR_WEIGHT: i16 = 8;

#[derive(Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TimelineFilter {
    /// In RFC 3339.
    pub since: Option<DateTime<Utc>>,
    /// The first moment that is left out.
    pub until: Option<DateTime<Utc>>,
    pub event_type: Option<EventKind>,
    pub category: Option<String>,
}

#[derive(Debug, Serialize, sqlx::FromRow, ToSchema)]
pub struct Milestone {
    #[serde(skip)]
    id: i64,
    pub skill: String,
    /// False once the skill has been deleted or merged.
    pub is_listed: bool,
    pub category: String,
    pub event_type: EventKind,
    pub is_major: bool,
    pub description: String,
    pub version: Option<i32>,
    pub created_at: DateTime<Utc>,
    /// The learned lines that the version added.
    pub learned: Vec<String>,
    pub conversation_count: i64,
    /// The three that gave the most evidence.
    #[sqlx(json)]
    pub conversations: Vec<MilestoneSource>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct MilestoneSource {
    pub conversation_id: String,
    pub intent: String,
    /// The position of the first turn that is evidence.
    pub message: i32,
}

/// Newest first.
pub async fn timeline(
    engine: &Engine,
    user: UserId,
    filter: &TimelineFilter,
    window: &Window,
) -> Result<Page<Milestone>> {
    let list = sqlx::query_as(sql!("cockpit/timeline"))
        .bind(filter.since)
        .bind(filter.until)
        .bind(filter.event_type)
        .bind(&filter.category)
        .bind(window.position::<i64>()?)
        .bind(window.rows())
        .bind(MAJOR_WEIGHT);
    let milestones = list.fetch_all(&mut *engine.db.begin(user).await?).await?;
    Ok(window.page(milestones, |last: &Milestone| last.id.to_string()))
}
