//! The end of one user's night.

use crate::db::sql;
use crate::domain::error::Result;
use crate::domain::ids::UserId;
use crate::domain::skill::RESTORE_DAYS;
use crate::engine::care::scrubs;
use crate::engine::learn::route::merge_duplicates;
use crate::engine::{Engine, Outcome};

pub async fn sweep(engine: &Engine, user: UserId, night: i32) -> Result<Outcome> {
    let mut tx = engine.change_library(user).await?;
    merge_duplicates(&mut tx).await?;
    let mark = "UPDATE user_skills SET idle_since = now() WHERE id IN (SELECT skill_id FROM analytics.idle_skills WHERE idle_since IS NULL)";
    sqlx::query(mark).execute(&mut *tx).await?;
    let purged: i64 = sqlx::query_scalar(sql!("night/purge")).bind(RESTORE_DAYS).fetch_one(&mut *tx).await?;
    sqlx::query(sql!("night/snapshot")).execute(&mut *tx).await?;
    if purged == 0 {
        return tx.commit().await.map(|()| Outcome::Done);
    }
    scrubs::announce(&mut tx, user).await?;
    tx.commit().await?;
    let count = sqlx::query("UPDATE operations.nights SET skills_purged = skills_purged + $2 WHERE id = $1");
    count.bind(night).bind(purged).execute(&engine.queue.pool).await?;
    scrubs::catch_up(engine).await.map(|()| Outcome::Done)
}
