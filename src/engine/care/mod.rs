//! Looking after the data: exporting and erasing a user, and making the database and git from each other.

pub mod following;
pub mod repositories;
pub mod scrubs;
pub mod users;

use std::path::Path;

use chrono::{DateTime, Utc};

use super::Engine;
use crate::domain::error::{OnDisk, Result};
use crate::domain::ids::UserId;

/// How far a home has caught up, as a file in it says.
fn time_in(marker: &Path) -> Option<DateTime<Utc>> {
    std::fs::read_to_string(marker).ok()?.parse().ok()
}

fn users_with_folders(engine: &Engine) -> Result<Vec<UserId>> {
    let users = engine.home.join("users");
    let entries: Vec<_> =
        users.read_dir().and_then(Iterator::collect).on_disk(format!("reading {}", users.display()))?;
    Ok(entries.iter().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).map(UserId).collect())
}
