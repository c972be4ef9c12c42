//! What a run of the pipeline did, and what it cost.

use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::db::queue::Failure;
use crate::db::sql;
use crate::domain::error::Result;
use crate::domain::ids::UserId;
use crate::domain::skill::{EventKind, SkillState};
use crate::engine::skills::library::{self, ListedSkill};
use crate::engine::{Engine, soul};

#[derive(Debug, Serialize)]
pub struct Report {
    pub atoms: i64,
    /// Conversations that are still to be learned.
    pub unfinished: i64,
    /// The served skills that something happened to.
    pub skills: Vec<Changed>,
    pub served: usize,
    pub babies: usize,
    /// The tag of the profile, if it was made again.
    pub profile: Option<String>,
    /// Whether a change to the profile waits for the user.
    pub awaits_approval: bool,
    pub usage: Vec<Spent>,
    pub failures: Vec<Failure>,
}

#[derive(Debug, Serialize)]
pub struct Changed {
    #[serde(flatten)]
    pub skill: ListedSkill,
    pub events: Vec<EventKind>,
}

#[derive(Debug, Serialize, sqlx::FromRow)]
pub struct Spent {
    pub stage: String,
    pub model: String,
    pub calls: i64,
    pub prompt_tokens: i64,
    pub completion_tokens: i64,
    /// Null without a price.
    pub cost: Option<f64>,
}

/// The database's time, which is the one that rows carry.
pub async fn now(engine: &Engine, user: UserId) -> Result<DateTime<Utc>> {
    Ok(sqlx::query_scalar("SELECT now()").fetch_one(&mut *engine.db.begin(user).await?).await?)
}

pub async fn since(engine: &Engine, user: UserId, start: DateTime<Utc>) -> Result<Report> {
    let (babies, served): (Vec<_>, Vec<_>) = library::list(engine, user, &Default::default(), &Default::default())
        .await?
        .items
        .into_iter()
        .partition(|skill| skill.state == SkillState::Baby);
    let mut tx = engine.db.begin(user).await?;
    let counts = "SELECT (SELECT count(*) FROM atoms WHERE created_at >= $1 AND NOT small_talk), \
        (SELECT count(*) FROM evolution_trajectories WHERE processed_at IS NULL AND reason IS DISTINCT FROM 'its job was cancelled')";
    let (atoms, unfinished) = sqlx::query_as(counts).bind(start).fetch_one(&mut *tx).await?;
    let events = "SELECT skill.name, event_type FROM skill_evolution_events event JOIN user_skills skill ON skill.id = skill_id \
        WHERE event.created_at >= $1 ORDER BY event.id";
    let events: Vec<(String, EventKind)> = sqlx::query_as(events).bind(start).fetch_all(&mut *tx).await?;
    let changed = |skill: ListedSkill| {
        let events: Vec<EventKind> =
            events.iter().filter(|(name, _)| *name == skill.name).map(|(_, kind)| *kind).collect();
        (!events.is_empty()).then_some(Changed { skill, events })
    };
    Ok(Report {
        atoms,
        unfinished,
        served: served.len(),
        babies: babies.len(),
        skills: served.into_iter().filter_map(changed).collect(),
        profile: sqlx::query_scalar(
            "SELECT max(version_tag) FROM evolution_snapshots WHERE target = 'soul' AND created_at >= $1",
        )
        .bind(start)
        .fetch_one(&mut *tx)
        .await?,
        awaits_approval: soul::state::traits_awaiting_approval(engine, &mut tx).await? > 0,
        usage: sqlx::query_as(sql!("usage/since")).bind(start).fetch_all(&mut *tx).await?,
        failures: engine.queue.failures(user).await?,
    })
}
