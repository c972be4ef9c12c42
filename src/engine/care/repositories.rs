//! Makes git from the database, and skills from git.

use std::path::Path;

use serde::Serialize;
use sqlx::types::Json;
use tokio::task::block_in_place;

use crate::db::queue::Job;
use crate::db::sql;
use crate::domain::error::{Error, Result};
use crate::domain::ids::{SkillId, UserId};
use crate::domain::progress::Unit;
use crate::domain::proposal::fault;
use crate::domain::skill::EventKind;
use crate::domain::skill_document::{SKILL_FILE, SkillDocument, is_valid_name};
use crate::engine::Engine;
use crate::engine::skills::projection::{Label, project, project_all};
use crate::engine::skills::{Skill, versions};
use crate::git;

#[derive(Debug, Default, Serialize)]
pub struct Recovered {
    pub restored: usize,
    /// Skills that the database has already, that were merged into another, or whose user was erased.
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

/// Restores the skills of all repositories below `folder`, each for its own user, with its versions and commit ids.
pub async fn recover(engine: &Engine, folder: &Path) -> Result<Recovered> {
    let found = walkdir::WalkDir::new(folder).max_depth(4).sort_by_file_name().into_iter().flatten();
    let is_skills =
        |path: &Path| path.extension().is_some_and(|extension| extension == "git") && !path.ends_with("soul.git");
    let found: Vec<_> = found.map(walkdir::DirEntry::into_path).filter(|path| is_skills(path)).collect();
    if found.is_empty() {
        return Err(Error::not_found(format!("there is no repository in {}", folder.display())));
    }
    let mut recovered = Recovered::default();
    for repository in found {
        match recover_one(engine, &repository).await {
            Ok(true) => recovered.restored += 1,
            Ok(false) => recovered.passed_over += 1,
            Err(error) => recovered.problems.push(format!("{}: {error}", repository.display())),
        }
    }
    Ok(recovered)
}

async fn recover_one(engine: &Engine, repository: &Path) -> Result<bool> {
    let history = block_in_place(|| git::read(repository))?;
    let name = repository.file_stem().and_then(|name| name.to_str()).filter(|name| is_valid_name(name));
    let (Some(name), Ok(label)) = (name, serde_json::from_str::<Label>(&history.description)) else {
        return Err(Error::invalid("it is not a repository that skillmill wrote"));
    };
    let main = history.revisions.iter().find(|revision| Some(&revision.version) == history.branches.get("main"));
    let Some(main) = main.filter(|_| !label.merged) else { return Ok(false) };
    let text = main.files.get(SKILL_FILE).ok_or_else(|| Error::invalid("it has no SKILL.md"))?;
    if let Some(fault) = fault(&main.files, &[]) {
        return Err(Error::invalid(format!("its main cannot be served: {fault}")));
    }
    let Some(user) = owner(engine, &label).await? else { return Ok(false) };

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
    let skill = Skill::load(&mut tx, id).await?.expect("it was just added");
    versions::record(&mut tx, &skill, EventKind::Restored, skill.version, "Restored from its repository.").await?;
    tx.enqueue(Job::Tend { skill: id }).await?;
    tx.commit().await?;
    project(engine, user, id).await.map(|()| true)
}

/// The user gets their old folder back, unless they have new data under another. Nobody if they were erased.
async fn owner(engine: &Engine, label: &Label) -> Result<Option<UserId>> {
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
