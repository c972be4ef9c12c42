//! Orders to generate or run a stored skill's evals, which a worker carries out. Their runner is always the model.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use utoipa::ToSchema;

use super::options::{GenerateOptions, RunOptions};
use super::stored::{self, StoredSkill};
use super::{Bench, Shelf, generate, run};
use crate::db::queue::Job;
use crate::db::sql;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::{OrderId, UserId};
use crate::engine::{Engine, Outcome};

const WAIT_FOR_CASES: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Generate(GenerateOptions),
    Run(RunOptions),
}

#[derive(Debug, Serialize, ToSchema, sqlx::FromRow)]
pub struct EvalJob {
    /// `generate` or `run`.
    pub kind: String,
    pub version: i32,
    /// `open`, `done` or `failed`.
    pub state: String,
    /// Why it failed, or what it is waiting for.
    pub error: Option<String>,
    /// Spent by the attempts that have ended.
    pub tokens: i64,
    pub updated_at: DateTime<Utc>,
}

/// Queues the work, and gives the skill's jobs.
pub async fn order(engine: &Engine, skill: &StoredSkill, order: Order) -> Result<Vec<EvalJob>> {
    let kind = match order {
        Order::Generate(options) => options.validate().map(|()| "generate")?,
        Order::Run(options) => options.validate().map(|()| "run")?,
    };
    if engine.model_name(skill.user).await?.is_none() {
        return Err(Error::new(ErrorKind::Conflict, "evals need a model, and this user has none"));
    }
    let (id, mut tx) = (OrderId::generate(), engine.db.begin(skill.user).await?);
    let place =
        sqlx::query(sql!("gate/order")).bind(skill.id).bind(kind).bind(id).bind(skill.version).bind(Json(order));
    if place.bind(longest_silence(id)).execute(&mut *tx).await?.rows_affected() == 0 {
        return Err(Error::new(ErrorKind::Conflict, format!("a job to {kind} this skill's evals is still open")));
    }
    tx.enqueue(Job::Evaluate { order: id }).await?;
    tx.commit().await?;
    list(engine, skill).await
}

/// The latest of each kind.
pub async fn list(engine: &Engine, skill: &StoredSkill) -> Result<Vec<EvalJob>> {
    let list =
        "SELECT kind, version, state, error, tokens, updated_at FROM eval_orders WHERE skill_id = $1 ORDER BY kind";
    Ok(sqlx::query_as(list).bind(skill.id).fetch_all(&mut *engine.db.begin(skill.user).await?).await?)
}

pub async fn evaluate(engine: &Engine, user: UserId, id: OrderId) -> Result<Outcome> {
    let mut tx = engine.db.begin(user).await?;
    let take = sqlx::query_as(sql!("gate/take_order")).bind(id).bind(longest_silence(id));
    let taken: Option<(String, i32, Json<Order>, i64, bool)> = take.fetch_optional(&mut *tx).await?;
    tx.commit().await?;
    let Some((name, version, Json(mut order), spent, is_early)) = taken else { return Ok(Outcome::Done) };
    if is_early {
        return Ok(Outcome::Again(WAIT_FOR_CASES));
    }
    let (Order::Generate(GenerateOptions { max_tokens, .. }) | Order::Run(RunOptions { max_tokens, .. })) = order;
    let bench = Bench::of(engine, max_tokens.map(|cap| cap.saturating_sub(spent as u64)));
    let work = async {
        let shelf = Shelf::Stored(engine, stored::find(engine, user, &name, Some(version)).await?);
        match &mut order {
            Order::Generate(options) => generate::generate(&bench, &shelf, *options).await.map(drop),
            Order::Run(options) => run::run(&bench, &shelf, options).await?.error.map_or(Ok(()), Err),
        }
    };
    let error = work.await.err();
    let is_hopeless = |error: &Error| {
        bench.cap.is_reached() || matches!(error.kind, ErrorKind::Usage | ErrorKind::NotFound | ErrorKind::TooLarge)
    };
    let state = error.as_ref().map_or("done", |error| if is_hopeless(error) { "failed" } else { "open" });
    let mut tx = engine.db.begin(user).await?;
    let note = "UPDATE eval_orders SET state = $2, error = $3, options = $4, tokens = tokens + $5, updated_at = now() WHERE id = $1";
    let note = sqlx::query(note).bind(id).bind(state).bind(error.as_ref().map(|error| &error.message));
    note.bind(Json(order)).bind(bench.cap.spent() as i64).execute(&mut *tx).await?;
    tx.commit().await?;
    error.filter(|error| !is_hopeless(error)).map_or(Ok(Outcome::Done), Err)
}

/// An open order that has been silent for longer has lost its job, or is held back.
fn longest_silence(order: OrderId) -> f64 {
    Job::Evaluate { order }.declaration().timeout_seconds as f64
}
