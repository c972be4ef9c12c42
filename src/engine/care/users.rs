//! Everything of one user's: handing it over, and erasing it.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use sqlx::types::Json;

use super::scrubs;
use crate::db::archive::{self, Archive, ONE_MOMENT};
use crate::db::{Lock, sql};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::TrajectoryId;
use crate::domain::skill_document::{Files, to_bytes};
use crate::engine::agents::spool::Spool;
use crate::engine::{Engine, tombstones, trajectories};
use crate::formats::to_openai;

/// They hold secrets, and nothing that a person could use.
const NOT_EXPORTED: [&str; 4] = ["api_tokens", "cockpit_sessions", "model_keys", "told_secrets"];

#[derive(Debug, Serialize, sqlx::FromRow, utoipa::ToSchema)]
pub struct Belongings {
    pub conversations: i64,
    pub skills: i64,
}

const COUNT: &str = "SELECT (SELECT count(*) FROM evolution_trajectories) AS conversations, \
    (SELECT count(*) FROM user_skills WHERE version IS NOT NULL AND merged_into IS NULL AND deleted_at IS NULL) AS skills";

/// Writes a zip with the conversations as `learn` reads them, the served skills as folders, and the user's rows.
pub async fn export(engine: &Engine, external_id: &str, path: &Path) -> Result<Belongings> {
    let mut tx = engine.db.begin(engine.db.known_user(external_id).await?).await?;
    if path.exists() {
        return Err(Error::new(ErrorKind::Conflict, format!("{} exists already", path.display())));
    }
    sqlx::query(ONE_MOMENT).execute(&mut *tx).await?;
    let mut archive = Archive::beside(path)?;
    archive.start("conversations.jsonl")?;
    let all = "SELECT id, json_build_object('id', conversation_id, 'project', project, 'created_at', started_at) \
        FROM evolution_trajectories ORDER BY id";
    for (id, mut conversation) in sqlx::query_as::<_, (TrajectoryId, Value)>(all).fetch_all(&mut *tx).await? {
        conversation["messages"] = trajectories::messages(&mut tx, id).await?.iter().map(to_openai).collect();
        archive.write(format!("{conversation}\n"))?;
    }
    let served = "SELECT name, files FROM user_skills skill JOIN skill_versions ON (skill_id, skill_versions.version) = (id, skill.version) \
        WHERE merged_into IS NULL AND deleted_at IS NULL";
    for (name, Json(files)) in sqlx::query_as::<_, (String, Json<Files>)>(served).fetch_all(&mut *tx).await? {
        for (file, text) in files {
            archive.start(&format!("skills/{name}/{file}"))?;
            archive.write(to_bytes(&text))?;
        }
    }
    for (table, is_users) in archive::tables(&mut tx).await? {
        if is_users && !NOT_EXPORTED.contains(&table.as_str()) {
            archive.add_table(&mut tx, &table).await?;
        }
    }
    archive.finish(path)?;
    Ok(sqlx::query_as(COUNT).fetch_one(&mut *tx).await?)
}

/// Leaves no row, job or file. Hashes stay, to keep the conversations from coming back and to tell other homes.
pub async fn erase(engine: &Engine, external_id: &str) -> Result<Belongings> {
    let user = engine.db.known_user(external_id).await?;
    let mut tx = engine.db.begin(user).await?;
    for lock in [Lock::Conversations, Lock::Library, Lock::Soul, Lock::Repositories] {
        tx.lock(lock).await?;
    }
    let erased = sqlx::query_as(COUNT).fetch_one(&mut *tx).await?;
    tombstones::bury_all(&mut tx).await?;
    sqlx::query("SET LOCAL ROLE skillmill_system").execute(&mut *tx).await?;
    sqlx::query(sql!("forgetting/user")).bind(user).execute(&mut *tx).await?;
    scrubs::announce(&mut tx, user).await?;
    tx.commit().await?;
    let cleared = Spool::new(&engine.home, external_id).clear().and(scrubs::catch_up(engine).await);
    cleared.map(|()| erased).map_err(scrubs::still_on_disk)
}
