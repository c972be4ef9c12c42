//! Shows a job's failure on the trajectory, the atom or the order that it was about.

use crate::db::queue::Job;
use crate::domain::error::{Error, Result};
use crate::domain::ids::UserId;
use crate::engine::Engine;

/// `is_final` when the job has no attempt left.
pub async fn note(engine: &Engine, user: UserId, job: Job, error: &Error, is_final: bool) -> Result<()> {
    let (statement, id) = match job {
        Job::Place { atom, .. } | Job::Index { atom: Some(atom) } => (
            "UPDATE atoms SET error = $2, state = CASE WHEN $3 THEN 'failed' ELSE state END WHERE id = $1 AND state = 'deferred'",
            atom.0,
        ),
        Job::Index { atom: None } => (
            "UPDATE evolution_trajectories SET reason = $2, status = CASE WHEN $3 THEN 'error' ELSE status END \
                WHERE user_id = $1 AND processed_at IS NULL AND status = 'split_done'",
            user.0,
        ),
        Job::Read { trajectory } => (
            "UPDATE evolution_trajectories SET reason = $2, status = CASE WHEN $3 THEN 'error' ELSE status END \
                WHERE id = $1 AND processed_at IS NULL",
            trajectory.0,
        ),
        Job::Evaluate { order } => (
            "UPDATE eval_orders SET error = $2, state = CASE WHEN $3 THEN 'failed' ELSE state END WHERE id = $1",
            order.0,
        ),
        _ => return Ok(()),
    };
    let mut tx = engine.db.begin(user).await?;
    sqlx::query(statement).bind(id).bind(&error.message).bind(is_final).execute(&mut *tx).await?;
    tx.commit().await
}

/// Gives all of a user's failed and paused work a fresh start.
pub async fn resume(engine: &Engine, user: UserId) -> Result<()> {
    let mut tx = engine.db.begin(user).await?;
    sqlx::query("UPDATE evolution_trajectories SET due_at = now() WHERE processed_at IS NULL")
        .execute(&mut *tx)
        .await?;
    tx.commit().await?;
    engine.queue.revive(user, None).await
}
