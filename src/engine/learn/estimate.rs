//! What a model would be sent for the conversations that are waiting.

use serde::Serialize;

use super::read::unread;
use crate::db::UserTx;
use crate::domain::error::Result;
use crate::domain::ids::TrajectoryId;
use crate::engine::{Engine, trajectories};
use crate::models::analyst::read;
use crate::models::chat::ASSUMED_CONTEXT_TOKENS;

/// Allowances for what only the run itself can tell.
const REPLY_TOKENS_PER_READ: usize = 400;
const CONVERSATIONS_PER_SKILL: usize = 8;
const CALLS_PER_SKILL: usize = 4;
const PROMPT_TOKENS_PER_SKILL: usize = 4000;
const REPLY_TOKENS_PER_SKILL: usize = 1400;

#[derive(Debug, Default, Serialize)]
pub struct Estimate {
    pub conversations: usize,
    pub calls: usize,
    pub prompt_tokens: usize,
    pub completion_tokens: usize,
}

pub(super) async fn estimate(engine: &Engine, tx: &mut UserTx) -> Result<Estimate> {
    // Through `tx`, so as not to wait for a second connection while it holds one.
    let own_key = engine.own_key(tx).await?;
    let context_tokens = match engine.model_with(tx.user(), own_key).await? {
        Some(model) => model.chat.context_tokens().await,
        None => ASSUMED_CONTEXT_TOKENS,
    };
    let waiting = sqlx::query_scalar("SELECT id FROM evolution_trajectories WHERE changed_from IS NOT NULL");
    let waiting: Vec<TrajectoryId> = waiting.fetch_all(&mut **tx).await?;
    let mut total = Estimate::default();
    for id in waiting {
        let Some(work) = unread(tx, id).await?.filter(|work| work.filter_reason.is_none()) else { continue };
        let (calls, tokens) =
            read::estimate(&trajectories::messages(tx, id).await?, work.read_from as usize, context_tokens);
        total.conversations += 1;
        total.calls += calls;
        total.prompt_tokens += tokens;
    }
    let skills = (total.conversations + CONVERSATIONS_PER_SKILL - 2) / CONVERSATIONS_PER_SKILL;
    total.completion_tokens = total.calls * REPLY_TOKENS_PER_READ + skills * REPLY_TOKENS_PER_SKILL;
    total.calls += skills * CALLS_PER_SKILL;
    total.prompt_tokens += skills * PROMPT_TOKENS_PER_SKILL;
    Ok(total)
}
