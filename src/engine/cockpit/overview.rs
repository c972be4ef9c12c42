//! What waits for the user, and what is under way.

use serde::Serialize;
use utoipa::ToSchema;

use crate::db::sql;
use crate::domain::error::Result;
use crate::domain::ids::UserId;
use crate::engine::{Engine, soul};

#[derive(Debug, Serialize, sqlx::FromRow, ToSchema)]
pub struct Overview {
    /// The skills that have a candidate to promote or reject.
    pub on_trial: Vec<String>,
    pub idle_skills: i64,
    #[sqlx(skip)]
    pub traits_awaiting_approval: usize,
    pub conversations: i64,
    /// Conversations that are still to be learned.
    pub learning: i64,
    /// Conversations that could not be learned.
    pub failed: i64,
}

pub async fn overview(engine: &Engine, user: UserId) -> Result<Overview> {
    let mut tx = engine.db.begin(user).await?;
    let traits_awaiting_approval = soul::state::traits_awaiting_approval(engine, &mut tx).await?;
    let overview = sqlx::query_as(sql!("cockpit/overview")).fetch_one(&mut *tx).await?;
    Ok(Overview { traits_awaiting_approval, ..overview })
}
