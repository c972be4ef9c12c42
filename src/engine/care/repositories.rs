//! Makes git from the database, and skills from git.

use std::path::{Path, PathBuf};

use serde::Serialize;
use sqlx::types::Json;
use tokio::task::block_in_place;

use crate::db::queue::Job;
use crate::db::sql;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::{SkillId, UserId};
use crate::domain::progress::Unit;
use crate::domain::proposal::fault;
use crate::domain::skill::EventKind;
use crate::domain::skill_document::{SKILL_FILE, SkillDocument, is_valid_name};
use crate::engine::skills::projection::{Label, Owner, Subject, project, project_all};
use crate::engine::skills::{Skill, acceptances, versions};
use crate::engine::{Engine, soul, tombstones};
use crate::git::{self, History};

#[derive(Debug, Default, Serialize)]
pub struct Recovered {
    pub restored: usize,
    /// Each with its recipes.
    pub profiles: usize,
    /// What the database has already, was merged into another skill, or belongs to a user who was erased.
    pub passed_over: usize,
    pub problems: Vec<String>,
}

/// Makes every user's repositories right, and gives their number.
pub async fn rebuild(engine: &Engine) -> Result<usize> {
    let users = sqlx::query_scalar("SELECT user_id FROM skill_versions UNION SELECT user_id FROM evolution_snapshots");
    let users: Vec<UserId> = users.fetch_all(&mut *engine.db.begin_for_all_users().await?).await?;
    let mut count = 0;
    for (done, &user) in users.iter().enumerate() {
        engine.progress.update("Writing repositories", done as u64, Some(users.len() as u64), Unit::Items);
        count += project_all(engine, user).await?;
    }
    Ok(count)
}

fn repositories_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let found = walkdir::WalkDir::new(folder).max_depth(4).sort_by_file_name().into_iter().flatten();
    found.map(walkdir::DirEntry::into_path).filter(|path| path.extension().is_some_and(|extension| extension == "git"))
}

/// Loading a backup rewrites the repositories, and they may hold versions that are newer than it.
pub fn require_none(home: &Path) -> Result<()> {
    let users = home.join("users");
    if repositories_in(&users).next().is_none() {
        return Ok(());
    }
    let cause =
        format!("this home is in use: {} holds repositories, which may be newer than the backup", users.display());
    Err(Error::new(ErrorKind::Conflict, cause).with_hint(
        "Restore into a new home, or move that folder away. `skillmill repositories restore FOLDER` then adds the skills \
        that the backup lacks.",
    ))
}

/// Restores the skills and profiles of all repositories below `folder`, each for its own user, with its versions and commit ids.
pub async fn recover(engine: &Engine, folder: &Path) -> Result<Recovered> {
    let found = repositories_in(folder).collect::<Vec<_>>();
    if found.is_empty() {
        return Err(Error::not_found(format!("there is no repository in {}", folder.display())));
    }
    let mut recovered = Recovered::default();
    for repository in found {
        let is_soul = repository.ends_with("soul.git") && !repository.ends_with("skills/soul.git");
        match recover_one(engine, &repository, is_soul).await {
            Ok(true) if is_soul => recovered.profiles += 1,
            Ok(true) => recovered.restored += 1,
            Ok(false) => recovered.passed_over += 1,
            Err(error) => recovered.problems.push(format!("{}: {error}", repository.display())),
        }
    }
    Ok(recovered)
}

async fn recover_one(engine: &Engine, repository: &Path, is_soul: bool) -> Result<bool> {
    let history = block_in_place(|| git::read(repository))?;
    let foreign = || Error::invalid("it is not a repository that skillmill wrote");
    if is_soul {
        return match owner(engine, &serde_json::from_str(&history.description).map_err(|_| foreign())?).await? {
            Some(user) => soul::recover::recover(engine, user, &history).await,
            None => Ok(false),
        };
    }
    let name = repository.file_stem().and_then(|name| name.to_str()).filter(|name| is_valid_name(name));
    let (name, label) = name.zip(serde_json::from_str(&history.description).ok()).ok_or_else(foreign)?;
    recover_skill(engine, name, label, history, repository.ancestors().nth(2).unwrap_or(repository)).await
}

async fn recover_skill(
    engine: &Engine,
    name: &str,
    label: Label,
    history: History,
    user_folder: &Path,
) -> Result<bool> {
    let main = history.revisions.iter().find(|revision| Some(&revision.version) == history.branches.get("main"));
    let Some(main) = main.filter(|_| !label.merged) else { return Ok(false) };
    let text = main.files.get(SKILL_FILE).ok_or_else(|| Error::invalid("it has no SKILL.md"))?;
    if let Some(fault) = fault(&main.files, &label.accepted) {
        return Err(Error::invalid(format!("its main cannot be served: {fault}")));
    }
    let Some(user) = owner(engine, &label.owner).await? else { return Ok(false) };

    let (mut tx, id) = (engine.change_library(user).await?, SkillId::generate());
    let add = sqlx::query(sql!("skills/recover")).bind(id).bind(name).bind(SkillDocument::parse(text)?.description);
    if add.bind(main.version).bind(Json(&label)).execute(&mut *tx).await?.rows_affected() == 0 {
        return Ok(false);
    }
    for revision in &history.revisions {
        let add = "INSERT INTO skill_versions (skill_id, version, parent, source, files, message, created_at) \
            VALUES ($1, $2, $3, 'recovered', $4, $5, $6)";
        let add = sqlx::query(add).bind(id).bind(revision.version).bind(revision.parent).bind(Json(&revision.files));
        add.bind(&revision.message).bind(revision.time).execute(&mut *tx).await?;
    }
    if let Some(Subject { space, signs }) = &label.subject {
        let add = sqlx::query("INSERT INTO skill_subjects (skill_id, space, signs) VALUES ($1, $2, $3::text::varbit)");
        add.bind(id).bind(space).bind(signs).execute(&mut *tx).await?;
    }
    tombstones::recover(&mut tx, user_folder).await?;
    for acceptance in &label.accepted {
        acceptances::add(&mut tx, id, acceptance).await?;
    }
    let skill = Skill::load(&mut tx, id).await?.expect("it was just added");
    versions::record(&mut tx, &skill, EventKind::Restored, skill.version, "Restored from its repository.").await?;
    tx.enqueue(Job::Tend { skill: id }).await?;
    tx.commit().await?;
    project(engine, user, id).await.map(|()| true)
}

/// The user gets their old folder back, unless they have new data under another. Nobody if they were erased.
async fn owner(engine: &Engine, label: &Owner) -> Result<Option<UserId>> {
    let mut tx = engine.db.begin_for_all_users().await?;
    let known = engine.db.known_user(&label.user).await.ok();
    if known != Some(label.user_uuid) && super::scrubs::was_announced(&mut tx, label.user_uuid).await? {
        return Ok(None);
    }
    if let Some(known) = known {
        if known == label.user_uuid
            || sqlx::query_scalar(sql!("database/has_data")).bind(known).fetch_one(&mut *tx).await?
        {
            return Ok(Some(known));
        }
        sqlx::query("DELETE FROM user_evolution_config WHERE user_id = $1").bind(known).execute(&mut *tx).await?;
    }
    let add = sqlx::query("INSERT INTO user_evolution_config (user_id, external_id) VALUES ($1, $2)");
    add.bind(label.user_uuid).bind(&label.user).execute(&mut *tx).await?;
    tx.commit().await?;
    Ok(Some(label.user_uuid))
}
