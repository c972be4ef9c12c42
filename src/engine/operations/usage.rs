//! What the calls to model services have cost.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::db::sql;
use crate::domain::error::Result;
use crate::engine::Engine;

pub const DEFAULT_DAYS: u16 = 30;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, sqlx::Type, clap::ValueEnum, ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Split {
    #[default]
    Day,
    User,
    Stage,
    Skill,
    Model,
}

#[derive(Debug, Serialize, sqlx::FromRow, ToSchema)]
pub struct Spending {
    /// The day in UTC, user, stage, skill or model. Null for the calls that concern no one skill.
    pub key: Option<String>,
    pub calls: i64,
    pub prompt_tokens: i64,
    pub cached_tokens: i64,
    pub completion_tokens: i64,
    /// Of the calls that had a price.
    pub cost: Option<f64>,
    pub unpriced_tokens: i64,
}

pub async fn usage(engine: &Engine, days: u16, user: Option<&str>, by: Split) -> Result<Vec<Spending>> {
    if let Some(user) = user {
        engine.db.known_user(user).await?;
    }
    let list = match (user, by) {
        (None, Split::Day | Split::Stage | Split::Model) => sqlx::query_as(sql!("usage/totals")).bind(i32::from(days)),
        _ => sqlx::query_as(sql!("usage/list")).bind(i32::from(days)).bind(user),
    };
    let list = list.bind(by);
    Ok(list.fetch_all(&mut *engine.db.begin_for_all_users().await?).await?)
}
