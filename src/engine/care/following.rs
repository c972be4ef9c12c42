//! Keeps the repositories in this home up with the changes that other machines have written to theirs.

use chrono::{DateTime, TimeDelta, Utc};
use sqlx::types::Json;

use super::{time_in, users_with_folders};
use crate::db::queue::{Job, UserJob};
use crate::db::sql;
use crate::domain::error::{OnDisk, Result};
use crate::engine::operations::night::JOB_DAYS;
use crate::engine::skills::projection::{project, project_all};
use crate::engine::{Engine, soul};

/// Holds the time up to which this home has followed.
const MARKER: &str = "users/.followed";

/// A user who has no folder here gets none by this.
pub async fn follow(engine: &Engine) -> Result<()> {
    if engine.db.is_private() || !engine.home.join("users").exists() {
        return Ok(());
    }
    let marker = engine.home.join(MARKER);
    let since = time_in(&marker);
    let (until, jobs): (DateTime<Utc>, Vec<Json<UserJob>>) =
        sqlx::query_as(sql!("jobs/projected")).bind(since).fetch_one(&engine.queue.pool).await?;
    let is_behind_by = |days: i32| since.is_none_or(|since| until - since > TimeDelta::days(days.into()));
    if is_behind_by(JOB_DAYS - 1) {
        // The night may have cleared some of the jobs since.
        for user in users_with_folders(engine)? {
            project_all(engine, user).await?;
        }
    } else if jobs.is_empty() && !is_behind_by(1) {
        return Ok(());
    }
    for Json(UserJob { user, job }) in jobs.into_iter().filter(|job| engine.user_folder(job.user).exists()) {
        match job {
            Job::Project { skill } => project(engine, user, skill).await?,
            _ => soul::projection::project(engine, user).await?,
        }
    }
    std::fs::write(&marker, until.to_rfc3339()).on_disk(format!("writing {}", marker.display()))
}
