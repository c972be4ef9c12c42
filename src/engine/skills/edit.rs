//! The versions that the user makes: edits and rollbacks.

use std::collections::HashSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use utoipa::ToSchema;

use super::acceptances::{self, Accepting};
use super::folder::check_files;
use super::{Change, Skill, finish, projection, rules, versions};
use crate::db::{UserTx, sql};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::evolution::Evolution;
use crate::domain::ids::UserId;
use crate::domain::merge::{Merged, three_way};
use crate::domain::patch::Body;
use crate::domain::proposal::holds;
use crate::domain::redact::redact;
use crate::domain::skill::{EventKind, Rule, VersionSource};
use crate::domain::skill_document::{Files, SKILL_FILE, SkillDocument, portable};
use crate::domain::text::brief;
use crate::engine::{Engine, tombstones};

pub const MAX_SKILL_BYTES: usize = 1 << 20;
const SHORTEST_COMMIT: usize = 7;

/// Serves `text` as the skill's `SKILL.md`. With a `base`, only if that is still the version on main.
pub async fn edit(
    engine: &Engine,
    user: UserId,
    name: &str,
    text: &str,
    base: Option<i32>,
    accepting: &Accepting,
) -> Result<Change> {
    if text.len() > MAX_SKILL_BYTES {
        return Err(Error::too_large("a SKILL.md may have at most 1 MiB"));
    }
    let mut tx = engine.change_library(user).await?;
    let skill = Skill::named(&mut tx, name).await?;
    skill.require_unfrozen()?;
    let current = skill.version.unwrap_or(0);
    if let Some(base) = base.filter(|base| *base != current) {
        return Err(Error::new(
            ErrorKind::Conflict,
            format!("the edit was made on version {base}, but main is version {current} now"),
        ));
    }
    let before = versions::served(&mut tx, &skill).await?.unwrap_or_default();
    let (mut files, served) = (before.clone(), before.get(SKILL_FILE).map_or("", String::as_str));
    files.insert(SKILL_FILE.into(), portable(&text.trim_start_matches('\u{feff}').replace('\0', ""))?);
    let revived = tombstones::revived_lines(&mut tx, served, &files[SKILL_FILE]).await?;
    if base.is_none() && !revived.is_empty() {
        let cause = "the text has lines that were forgotten with a conversation, so it may be an old copy";
        let lines = revived.iter().map(|line| format!("\n  {}", brief(line, 100))).join("");
        return Err(Error::new(ErrorKind::Conflict, cause)
            .with_hint(format!("Take these out, or keep them as your own with --base-version {current}:{lines}")));
    }
    Evolution::keep_block_edits(served, &mut files)?;
    save(&mut tx, &skill, &files, "Edited by the user.", accepting).await?;
    finish(engine, tx, skill.id).await
}

/// What became of a change that the user made in a synced folder.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TakenBack {
    /// The version on main.
    pub version: i32,
    /// If main has changed the same lines, the version that holds the user's text. It is not served.
    pub set_aside: Option<i32>,
}

/// Makes the change from `base` to `edited` on main. Files that are in neither stay as they are.
pub async fn take_back(
    engine: &Engine,
    user: UserId,
    name: &str,
    mut base: Files,
    mut edited: Files,
    accepting: &Accepting,
) -> Result<TakenBack> {
    let written = base.get(SKILL_FILE).filter(|_| edited.contains_key(SKILL_FILE));
    let written = written.ok_or_else(|| Error::invalid("both the base and the edit need their SKILL.md"))?;
    check_files(&edited)?;
    Evolution::keep_block_edits(written, &mut edited)?;
    let mut tx = engine.change_library(user).await?;
    let skill = Skill::named(&mut tx, name).await?;
    skill.require_unfrozen().and(skill.require_text())?;
    drop_forgotten(&mut tx, &skill, &mut base, &mut edited).await?;
    let Merged { mut files, conflicts } =
        three_way(&base, &versions::served(&mut tx, &skill).await?.unwrap_or_default(), &edited)?;
    files.insert(SKILL_FILE.into(), portable(&files[SKILL_FILE])?);
    let mut set_aside = None;
    if conflicts.is_empty() {
        save(&mut tx, &skill, &files, "Edited by the user in a synced folder.", accepting).await?;
    } else {
        check_edit(&mut tx, &skill, &files).await?;
        acceptances::settle(&mut tx, &skill, &files, accepting).await?;
        let known = sqlx::query_scalar("SELECT max(version) FROM skill_versions WHERE skill_id = $1 AND files = $2");
        set_aside = match known.bind(skill.id).bind(Json(&files)).fetch_one(&mut *tx).await? {
            None => Some(
                versions::add(
                    &mut tx,
                    &skill,
                    &files,
                    VersionSource::Edited,
                    "Set aside an edit that conflicts with main",
                )
                .await?,
            ),
            known => known,
        };
    }
    Ok(TakenBack { version: finish(engine, tx, skill.id).await?.version, set_aside })
}

/// A folder still has the lines that were forgotten since it was written, and a conflict would store them again.
async fn drop_forgotten(tx: &mut UserTx, skill: &Skill, base: &mut Files, edited: &mut Files) -> Result<()> {
    let written = &base[SKILL_FILE];
    let lines =
        Body::new(written).items().map(str::to_owned).chain([SkillDocument::parse(written)?.description]).collect_vec();
    let unknown = sqlx::query_scalar(sql!("forgetting/unknown_lines")).bind(skill.id).bind(lines);
    let forgotten: Vec<String> = unknown.fetch_all(&mut **tx).await?;
    for text in [base, edited].into_iter().filter_map(|files| files.get_mut(SKILL_FILE)) {
        let mut body = Body::new(text);
        forgotten.iter().for_each(|line| body.remove(line));
        *text = body.text();
        let document = SkillDocument::parse(text)?;
        if forgotten.contains(&document.description) {
            *text = SkillDocument { description: skill.description.clone(), ..document }.render();
        }
    }
    Ok(())
}

/// Serves `files` as the user's own version, unless they are served already.
pub(super) async fn save(
    tx: &mut UserTx,
    skill: &Skill,
    files: &Files,
    note: &str,
    accepting: &Accepting,
) -> Result<()> {
    let before = check_edit(tx, skill, files).await?;
    if before != *files {
        acceptances::settle(tx, skill, files, accepting).await?;
        note_removals(tx, skill, &before, files).await?;
        sqlx::query("UPDATE user_skills SET edited = true WHERE id = $1").bind(skill.id).execute(&mut **tx).await?;
        versions::publish(tx, skill, files, VersionSource::Edited, EventKind::Edited, note).await?;
    }
    Ok(())
}

/// Gives the files that are served now. An imported skill may hold sample keys, so only new lines count as secrets.
async fn check_edit(tx: &mut UserTx, skill: &Skill, files: &Files) -> Result<Files> {
    let before = versions::served(tx, skill).await?.unwrap_or_default();
    let known: HashSet<&str> = before.values().flat_map(|text| text.lines()).collect();
    let new = files.values().flat_map(|text| text.lines()).filter(|line| !known.contains(line)).join("\n");
    if redact(&new) != new {
        return Err(Error::invalid("the text holds what looks like a secret")
            .with_hint("Name an environment variable in its place."));
    }
    if SkillDocument::parse(&files[SKILL_FILE])?.name != skill.name {
        return Err(Error::invalid(format!(
            "a skill cannot be renamed: the text must open with frontmatter between --- lines, with `name: {}`",
            skill.name
        )));
    }
    Ok(before)
}

/// Appends a version with the files of an earlier one, named by number, by tag, or by the start of its commit id.
pub async fn roll_back(engine: &Engine, user: UserId, name: &str, target: &str) -> Result<Change> {
    let id = Skill::named(&mut engine.db.begin(user).await?, name).await?.id;
    let is_named = |version: &&projection::Version| {
        target.trim_start_matches('v') == version.version.to_string()
            || target.len() >= SHORTEST_COMMIT && version.commit.starts_with(target)
    };
    let history = projection::history(engine, user, id).await?;
    let version = history
        .iter()
        .find(is_named)
        .ok_or_else(|| Error::not_found(format!("{name} has no version, tag or commit {target:?}")))?
        .version;

    let mut tx = engine.change_library(user).await?;
    let skill = Skill::named(&mut tx, name).await?;
    skill.require_unfrozen()?;
    serve_again(&mut tx, &skill, version).await?;
    finish(engine, tx, skill.id).await
}

/// Says whether that changed anything.
pub(super) async fn serve_again(tx: &mut UserTx, skill: &Skill, version: i32) -> Result<bool> {
    let (before, files) =
        (versions::served(tx, skill).await?.unwrap_or_default(), versions::files(tx, skill, version).await?);
    if files != before {
        note_removals(tx, skill, &before, &files).await?;
        let later = sqlx::query("UPDATE skill_versions SET withdrawn = true WHERE skill_id = $1 AND version > $2");
        later.bind(skill.id).bind(version).execute(&mut **tx).await?;
        let note = format!("Rolled back to version {version}.");
        versions::publish(tx, skill, &files, VersionSource::RolledBack, EventKind::RolledBack, &note).await?;
    }
    Ok(files != before)
}

/// A learned line that the user drops does not come back by itself. One that they bring back is learned again.
async fn note_removals(tx: &mut UserTx, skill: &Skill, before: &Files, after: &Files) -> Result<()> {
    let rules = rules::of_skill(tx, skill.id).await?;
    let is_removed = |rule: &&Rule| (rule.removed || !before.is_empty() && holds(before, rule)) && !holds(after, rule);
    let mark = sqlx::query("UPDATE skill_rules SET removed = id = ANY($2) WHERE skill_id = $1").bind(skill.id);
    mark.bind(rules.iter().filter(is_removed).map(|rule| rule.id).collect_vec()).execute(&mut **tx).await?;
    Ok(())
}
