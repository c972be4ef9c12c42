//! Keeps each skill's git repository equal to its stored versions.

use std::collections::BTreeMap;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use tokio::task::block_in_place;

use crate::db::{Lock, UserTx, sql};
use crate::domain::canary::Canary;
use crate::domain::error::Result;
use crate::domain::gate::findings::Acceptance;
use crate::domain::ids::{SkillId, UserId};
use crate::domain::skill::VersionSource;
use crate::domain::skill_document::Files;
use crate::domain::trial::{Tally, Verdict};
use crate::engine::care::scrubs;
use crate::engine::{Engine, soul, tombstones};
use crate::git::{self, History, Revision};

#[derive(Debug, Serialize, sqlx::FromRow, utoipa::ToSchema)]
pub struct Version {
    pub version: i32,
    pub parent: Option<i32>,
    pub source: VersionSource,
    #[serde(skip)]
    #[sqlx(json)]
    files: Files,
    pub message: String,
    pub created_at: DateTime<Utc>,
    pub on_trial: bool,
    pub verdict: Option<Verdict>,
    pub explanation: Option<String>,
    #[sqlx(json(nullable))]
    pub replay: Option<Tally>,
    #[sqlx(json(nullable))]
    pub canary: Option<Canary>,
    #[sqlx(skip)]
    pub commit: String,
}

/// A repository's description: what restoring a skill from it needs besides the commits.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::engine) struct Label {
    #[serde(flatten)]
    pub owner: Owner,
    pub project: Option<String>,
    pub frozen: bool,
    pub merged: bool,
    pub deleted_at: Option<DateTime<Utc>>,
    pub accepted: Vec<Acceptance>,
    pub subject: Option<Subject>,
}

/// What a skill's tasks are about, too coarsely to tell any of their words.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::engine) struct Subject {
    pub space: String,
    /// A 0 or a 1 for each dimension.
    pub signs: String,
}

#[derive(Debug, Serialize, Deserialize, sqlx::FromRow)]
pub(in crate::engine) struct Owner {
    pub user: String,
    pub user_uuid: UserId,
}

/// Makes the repository right, whatever state it is in.
pub async fn project(engine: &Engine, user: UserId, skill: SkillId) -> Result<()> {
    write(engine, user, skill).await?.1
}

/// The versions with their commits. It mends the repository on the way, if the disk allows.
pub async fn history(engine: &Engine, user: UserId, skill: SkillId) -> Result<Vec<Version>> {
    let (versions, written) = write(engine, user, skill).await?;
    let_lag(written);
    Ok(versions)
}

/// A change stands once the database has it, so its caller must not be told that it failed. Its job brings git along.
pub(in crate::engine) fn let_lag<T>(written: Result<T>) {
    if let Err(error) = written {
        tracing::warn!(%error, "a repository is behind the database");
    }
}

/// Gives the versions, and how the disk took them.
async fn write(engine: &Engine, user: UserId, skill: SkillId) -> Result<(Vec<Version>, Result<()>)> {
    // Reading under the lock keeps an older history from being written over a newer one.
    let mut tx = engine.db.begin_locked(user, Lock::Repositories).await?;
    let find = sqlx::query_as(sql!("skills/label")).bind(skill);
    let Some((name, main, label)): Option<(String, Option<i32>, Json<Label>)> = find.fetch_optional(&mut *tx).await?
    else {
        return Ok((Vec::new(), remove_strays(engine, &mut tx).await));
    };
    let mut versions: Vec<Version> = sqlx::query_as(sql!("skills/history")).bind(skill).fetch_all(&mut *tx).await?;
    if versions.is_empty() {
        return Ok((versions, Ok(())));
    }
    let latest =
        |test: fn(&Version) -> bool| versions.iter().rfind(|version| test(version)).map(|version| version.version);
    let tips = [
        ("baby", latest(|version| version.parent.is_none())),
        ("main", main),
        ("staging", latest(|version| version.on_trial && version.parent.is_some())),
    ];
    let branches: BTreeMap<String, i32> =
        tips.into_iter().filter_map(|(branch, tip)| Some((branch.to_owned(), tip?))).collect();
    let revision = |stored: &mut Version| Revision {
        version: stored.version,
        parent: stored.parent,
        files: std::mem::take(&mut stored.files),
        message: stored.message.clone(),
        time: stored.created_at,
    };
    let history = History {
        revisions: versions.iter_mut().map(revision).collect(),
        branches,
        tags: BTreeMap::new(),
        description: serde_json::to_string(&label).expect("a label serialises") + "\n",
    };
    let written = block_in_place(|| git::project(&folder(engine, user).join(format!("{name}.git")), &history));
    let commits = written.clone().or_else(|_| git::commits(&history))?;
    versions.iter_mut().for_each(|version| version.commit = commits[&version.version].clone());
    Ok((versions, written.map(drop)))
}

/// Gives the number of repositories.
pub async fn project_all(engine: &Engine, user: UserId) -> Result<usize> {
    let mut tx = engine.db.begin_locked(user, Lock::Repositories).await?;
    remove_strays(engine, &mut tx).await?;
    let skills: Vec<SkillId> =
        sqlx::query_scalar("SELECT DISTINCT skill_id FROM skill_versions").fetch_all(&mut *tx).await?;
    tx.commit().await?;
    for &skill in &skills {
        project(engine, user, skill).await?;
    }
    tombstones::save(engine, user).await?;
    soul::projection::project(engine, user).await.map(|()| skills.len())
}

pub fn folder(engine: &Engine, user: UserId) -> PathBuf {
    engine.user_folder(user).join("skills")
}

/// Removes the repositories of skills that were forgotten or purged. For a user who has erased nothing, a repository
/// that the database does not know may be all that is left of a lost one.
async fn remove_strays(engine: &Engine, tx: &mut UserTx) -> Result<()> {
    if !scrubs::was_announced(&mut *engine.queue.pool.acquire().await?, tx.user()).await? {
        return Ok(());
    }
    let known: Vec<String> = sqlx::query_scalar("SELECT name || '.git' FROM user_skills").fetch_all(&mut **tx).await?;
    let entries = walkdir::WalkDir::new(folder(engine, tx.user())).min_depth(1).max_depth(1).into_iter().flatten();
    let is_stray = |name: &str| name.ends_with(".git") && !known.iter().any(|known| known == name);
    entries
        .filter(|entry| entry.file_name().to_str().is_some_and(is_stray))
        .try_for_each(|entry| git::remove(entry.path()))
}
