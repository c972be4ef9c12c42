//! Tries each part that learning depends on.

use itertools::Itertools;
use serde::Serialize;

use super::{Engine, skills};
use crate::domain::error::{Error, Result};
use crate::domain::ids::UserId;
use crate::models::analyst::place::choose;

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub ok: bool,
    pub detail: String,
    pub hint: Option<String>,
}

impl Check {
    pub fn new(name: &'static str, result: Result<String>) -> Self {
        match result {
            Ok(detail) => Self { name, ok: true, detail, hint: None },
            Err(error) => Self { name, ok: false, detail: error.message, hint: error.hint },
        }
    }
}

pub async fn checks(engine: &Engine, user: UserId) -> Vec<Check> {
    let repositories =
        skills::projection::project_all(engine, user).await.map(|count| format!("{count} agree with the database"));
    vec![
        Check::new("database", database(engine, user).await),
        Check::new("embeddings", embeddings(engine, user).await),
        Check::new("analyst", analyst(engine, user).await),
        Check::new("jobs", jobs(engine, user).await),
        Check::new("repositories", repositories),
    ]
}

async fn database(engine: &Engine, user: UserId) -> Result<String> {
    let about = "SELECT current_setting('server_version'), extversion, row_security_active('atoms') FROM pg_extension WHERE extname = 'vector'";
    let (server, vector, is_isolated): (String, String, bool) =
        sqlx::query_as(about).fetch_one(&mut *engine.db.begin(user).await?).await?;
    if !is_isolated {
        return Err(Error::internal("row-level security does not apply to the role skillmill_app")
            .with_hint("As a superuser, run: ALTER ROLE skillmill_app NOSUPERUSER NOBYPASSRLS"));
    }
    let place = if engine.db.is_private() { "private" } else { "existing" };
    Ok(format!("{place} PostgreSQL {server} with pgvector {vector}"))
}

async fn embeddings(engine: &Engine, user: UserId) -> Result<String> {
    let space = engine.space(user).await?;
    let vectors = engine.embed(user, &space, &["Is this working?".into()], false).await?;
    Ok(format!("{}, {} dimensions", space.name, vectors[0].len()))
}

async fn analyst(engine: &Engine, user: UserId) -> Result<String> {
    let Some(model) = engine.model_for(user).await? else { return Ok("local, as no model is configured".into()) };
    choose(&model.chat, &model.meter("doctor", None), "Say hello.", &["Greet someone.".into()]).await?;
    Ok(format!("the model {} answers", model.chat.model()))
}

async fn jobs(engine: &Engine, user: UserId) -> Result<String> {
    let failures = engine.queue.failures(user).await?;
    if !failures.is_empty() {
        let causes =
            failures.iter().map(|failure| format!("{} {} failed: {}", failure.count, failure.job, failure.cause));
        return Err(Error::internal(causes.format("; ")).with_hint("`skillmill learn` tries them again."));
    }
    let due = engine.queue.due(user).await?;
    match due.iter().find_map(|due| due.obstacle.as_ref()) {
        Some(obstacle) => Err(Error::internal(format!("jobs wait because {obstacle}"))),
        None => Ok(format!("{} waiting for this user, none failed", due.iter().map(|due| due.count).sum::<i64>())),
    }
}
