//! Takes forgotten conversations out of the soul.

use super::evolve::{plan_profile, remake_profile};
use super::state::Sitting;
use crate::db::{Lock, UserTx, sql};
use crate::domain::error::Result;
use crate::domain::soul::matrix::{Dimension, Move};
use crate::engine::Engine;

/// Erases the conversations' facets and their observations that still wait, and undoes each move that rested on them alone.
pub async fn forget(engine: &Engine, mut tx: UserTx, conversation_ids: &[&str]) -> Result<UserTx> {
    tx.lock(Lock::Soul).await?;
    let erase = sqlx::query_scalar("DELETE FROM agent_memories WHERE session_id = ANY($1) RETURNING id");
    let erased: Vec<i64> = erase.bind(conversation_ids).fetch_all(&mut *tx).await?;
    if erased.is_empty() {
        return Ok(tx);
    }
    let unfounded: Vec<(Dimension, f64, Vec<i64>)> =
        sqlx::query_as(sql!("soul/unfounded_moves")).bind(&erased).fetch_all(&mut *tx).await?;
    let mut sitting = Sitting::within(tx, &engine.settings.soul).await?;
    erased.into_iter().for_each(|facet| drop(sitting.soul.withdraw(facet)));
    let mut is_served = false;
    for (dimension, step, facets) in unfounded {
        let old_value = sitting.soul.values.get(dimension);
        is_served |= sitting.soul.synthesis.served.get(dimension) == old_value;
        sitting.soul.values.set(dimension, old_value - step);
        let undone = Move { dimension, old_value, new_value: sitting.soul.values.get(dimension), facets };
        sitting.record(undone, "The conversations behind an earlier move were forgotten.").await?;
    }
    if is_served && sitting.soul.synthesis.profile.is_some() {
        let changes = plan_profile(&mut sitting).await?;
        remake_profile(&mut sitting, "forgetting", &changes).await?;
    }
    sitting.store().await.map(|()| sitting.tx)
}
