//! What every long-running process does beside its jobs: fire the schedule, keep its home current, and watch the database.

use std::time::Duration;

use crate::domain::error::{Error, ErrorKind, Result};
use crate::engine::Engine;
use crate::engine::care::{following, scrubs};
use crate::engine::operations::night;

const EVERY: Duration = Duration::from_secs(1);

/// Ends only once a newer version has migrated the database.
pub async fn keep_up(engine: &Engine) -> Error {
    let mut trouble = None;
    loop {
        let now = round(engine).await.err();
        match (&now, &trouble) {
            (Some(error), _) if error.kind == ErrorKind::Refused => return error.clone(),
            (Some(error), None) => tracing::error!(%error, "upkeep fails, and is tried until it works"),
            (None, Some(_)) => tracing::info!("upkeep works again"),
            _ => {}
        }
        trouble = now;
        tokio::time::sleep(EVERY).await;
    }
}

async fn round(engine: &Engine) -> Result<()> {
    if let Err(error) = engine.db.check().await {
        engine.db.revive(engine.progress.clone()).await?;
        return Err(error);
    }
    if let Some(night) = night::fire_if_due(engine).await? {
        tracing::info!(night, "the night begins");
    }
    scrubs::catch_up(engine).await?;
    following::follow(engine).await
}
