//! A skill's versions. They are only ever appended, except by forgetting.

use sqlx::types::Json;

use super::{Skill, acceptances, trials};
use crate::db::queue::Job;
use crate::db::{UserTx, sql};
use crate::domain::error::{Error, Result};
use crate::domain::ids::SkillId;
use crate::domain::proposal::fault;
use crate::domain::skill::{EventKind, SkillState, VersionSource};
use crate::domain::skill_document::{Files, SKILL_FILE, SkillDocument};

pub(in crate::engine) async fn files(tx: &mut UserTx, skill: &Skill, version: i32) -> Result<Files> {
    let load = sqlx::query_scalar("SELECT files FROM skill_versions WHERE skill_id = $1 AND version = $2");
    let files: Option<Json<Files>> = load.bind(skill.id).bind(version).fetch_optional(&mut **tx).await?;
    files.map(|files| files.0).ok_or_else(|| {
        Error::not_found(format!("{} has no version {version}", skill.name))
            .with_hint(format!("`skillmill skills history {}` shows its versions.", skill.name))
    })
}

pub(in crate::engine) async fn served(tx: &mut UserTx, skill: &Skill) -> Result<Option<Files>> {
    match skill.version {
        Some(version) => files(tx, skill, version).await.map(Some),
        None => Ok(None),
    }
}

/// Appends a version on top of main, without serving it.
pub(in crate::engine) async fn add(
    tx: &mut UserTx,
    skill: &Skill,
    files: &Files,
    source: VersionSource,
    message: &str,
) -> Result<i32> {
    tx.enqueue(Job::Project { skill: skill.id }).await?;
    let add = sqlx::query_scalar(sql!("skills/add_version")).bind(skill.id).bind(skill.version).bind(source);
    Ok(add.bind(Json(files)).bind(message).fetch_one(&mut **tx).await?)
}

/// Appends a version and serves it at once. That cancels a trial, whose candidate was built on the old main.
pub(in crate::engine) async fn publish(
    tx: &mut UserTx,
    skill: &Skill,
    files: &Files,
    source: VersionSource,
    event: EventKind,
    note: &str,
) -> Result<i32> {
    trials::cancel(tx, skill).await?;
    let version = add(tx, skill, files, source, note.trim_end_matches('.')).await?;
    serve(tx, skill, version, event, note).await?;
    Ok(version)
}

/// The only way onto main, so that no version is served without being valid and scanned.
pub(super) async fn serve(tx: &mut UserTx, skill: &Skill, version: i32, event: EventKind, note: &str) -> Result<()> {
    let files = files(tx, skill, version).await?;
    if let Some(fault) = fault(&files, &acceptances::of_skill(tx, skill.id).await?) {
        return Err(Error::invalid(format!("this version cannot be served: {fault}")));
    }
    let serve =
        "UPDATE user_skills SET state = 'main', version = $2, description = $3, updated_at = now() WHERE id = $1";
    sqlx::query(serve)
        .bind(skill.id)
        .bind(version)
        .bind(SkillDocument::parse(&files[SKILL_FILE])?.description)
        .execute(&mut **tx)
        .await?;
    record(tx, skill, event, Some(version), note).await?;
    tx.enqueue(Job::Tend { skill: skill.id }).await
}

/// Conversations that were given this version get main from now on.
pub(super) async fn withdraw(tx: &mut UserTx, skill: &Skill, version: Option<i32>) -> Result<()> {
    let withdraw = sqlx::query("UPDATE skill_versions SET withdrawn = true WHERE skill_id = $1 AND version = $2");
    withdraw.bind(skill.id).bind(version).execute(&mut **tx).await?;
    Ok(())
}

/// `note` must quote no conversation.
pub(in crate::engine) async fn record(
    tx: &mut UserTx,
    skill: &Skill,
    event: EventKind,
    after: Option<i32>,
    note: &str,
) -> Result<()> {
    let record = "INSERT INTO skill_evolution_events (skill_id, event_type, description, version_before, version_after) \
        VALUES ($1, $2, $3, $4, $5)";
    sqlx::query(record)
        .bind(skill.id)
        .bind(event)
        .bind(note)
        .bind(skill.version)
        .bind(after)
        .execute(&mut **tx)
        .await?;
    tx.enqueue(Job::Project { skill: skill.id }).await
}

/// Changes every version of a skill in place.
pub(in crate::engine) async fn rewrite(
    tx: &mut UserTx,
    skill: SkillId,
    mut change: impl FnMut(&mut Files) -> Result<()>,
) -> Result<()> {
    let live = Skill::load(tx, skill).await?;
    let all = sqlx::query_as("SELECT version, files FROM skill_versions WHERE skill_id = $1");
    let all: Vec<(i32, Json<Files>)> = all.bind(skill).fetch_all(&mut **tx).await?;
    for (version, mut files) in all {
        let before = files.0.clone();
        change(&mut files)?;
        if files.0 == before {
            continue;
        }
        if let Some(live) = live.as_ref().filter(|live| live.version == Some(version)) {
            withdraw(tx, live, live.version).await?;
        }
        let description = SkillDocument::parse(&files[SKILL_FILE])?.description;
        let store = "WITH stored AS (UPDATE skill_versions SET files = $3 WHERE skill_id = $1 AND version = $2) \
            UPDATE user_skills SET description = $4 WHERE id = $1 AND version = $2";
        sqlx::query(store).bind(skill).bind(version).bind(files).bind(description).execute(&mut **tx).await?;
    }
    match live.filter(|live| live.state != SkillState::Frozen) {
        Some(live) => renumber_if_rewritten(tx, &live).await,
        None => Ok(()),
    }
}

/// Gives main a new number once forgetting has changed it, or an edit that was begun on the old text would pass for one
/// of the new. A frozen skill takes no edits, and keeps its number until it is unfrozen.
pub(super) async fn renumber_if_rewritten(tx: &mut UserTx, skill: &Skill) -> Result<()> {
    let find =
        sqlx::query_scalar("SELECT files FROM skill_versions WHERE skill_id = $1 AND version = $2 AND withdrawn");
    if let Some(Json(files)) = find.bind(skill.id).bind(skill.version).fetch_optional(&mut **tx).await? {
        trials::cancel(tx, skill).await?;
        let version = add(tx, skill, &files, VersionSource::Revised, "Forget a conversation").await?;
        let serve = sqlx::query("UPDATE user_skills SET version = $2, updated_at = now() WHERE id = $1");
        serve.bind(skill.id).bind(version).execute(&mut **tx).await?;
    }
    Ok(())
}
