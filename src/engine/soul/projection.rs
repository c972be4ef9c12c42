//! Keeps a user's `soul.git` and `profile.md` equal to their snapshots.

use tokio::task::block_in_place;

use super::{state, versions};
use crate::db::Lock;
use crate::domain::error::Result;
use crate::domain::ids::UserId;
use crate::domain::skill_document::Files;
use crate::engine::Engine;
use crate::engine::disk::replace_file;
use crate::engine::skills::projection::Owner;
use crate::git::{self, History, Revision};

/// Below the home folder.
pub fn profile_path(user: UserId) -> String {
    format!("users/{user}/profile.md")
}

pub async fn project(engine: &Engine, user: UserId) -> Result<()> {
    let mut tx = engine.db.begin_locked(user, Lock::Repositories).await?;
    let (mut history, mut files) = (History::default(), Files::new());
    for (version, stored) in (1..).zip(versions::history(&mut tx).await?) {
        files.extend(stored.files());
        let (parent, message) =
            ((version > 1).then_some(version - 1), format!("{}: {}", stored.version_tag, stored.summary()));
        history.revisions.push(Revision { version, parent, files: files.clone(), message, time: stored.created_at });
        history.tags.insert(version, stored.version_tag);
        history.branches.insert("main".into(), version);
    }
    if !history.revisions.is_empty() {
        let owner = sqlx::query_as("SELECT external_id AS user, user_id AS user_uuid FROM user_evolution_config");
        let owner: Owner = owner.fetch_one(&mut *tx).await?;
        history.description = serde_json::to_string(&owner).expect("an owner serialises") + "\n";
        block_in_place(|| git::project(&engine.user_folder(user).join("soul.git"), &history))?;
    }
    let profile = state::served_profile(&mut tx).await?;
    profile.map_or(Ok(()), |profile| replace_file(&engine.home.join(profile_path(user)), profile.as_bytes(), false))
}
