//! The versions that the user makes: edits and rollbacks.

use itertools::Itertools;

use super::{Change, Skill, finish, projection, rules, versions};
use crate::db::UserTx;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::UserId;
use crate::domain::patch::Body;
use crate::domain::proposal::{holds, with_preferences};
use crate::domain::redact::redact;
use crate::domain::skill::{EventKind, Rule, VersionSource};
use crate::domain::skill_document::{Files, SKILL_FILE, SkillDocument};
use crate::engine::Engine;

pub const MAX_SKILL_BYTES: usize = 1 << 20;
const SHORTEST_COMMIT: usize = 7;

/// Serves `text` as the skill's `SKILL.md`. With a `base`, only if that is still the version on main.
pub async fn edit(engine: &Engine, user: UserId, name: &str, text: &str, base: Option<i32>) -> Result<Change> {
    if text.len() > MAX_SKILL_BYTES {
        return Err(Error::too_large("a SKILL.md may have at most 1 MiB"));
    }
    let text = text.trim_start_matches('\u{feff}').replace('\0', "");
    if redact(&text) != text {
        return Err(Error::invalid("the text holds what looks like a secret")
            .with_hint("Name an environment variable in its place."));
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
    if SkillDocument::parse(&text)?.name != name {
        return Err(Error::invalid(format!(
            "the text must open with frontmatter between --- lines, with `name: {name}`"
        )));
    }
    let before = versions::served(&mut tx, &skill).await?.unwrap_or_default();
    let mut files = before.clone();
    let old_text = files.insert(SKILL_FILE.into(), text.clone()).unwrap_or_default();
    if old_text == text {
        return finish(engine, tx, skill.id).await;
    }
    // The block is made from evolution.json, so a change to it lasts only if it is made there.
    let (old_body, new_body) = (Body::new(&old_text), Body::new(&text));
    let (old_block, new_block) = (old_body.block_items().collect_vec(), new_body.block_items().collect_vec());
    let only_in = |these: &[&str], those: &[&str]| {
        these.iter().filter(|item| !those.contains(item)).map(|item| item.to_string()).collect_vec()
    };
    let (dropped, stated) = (only_in(&old_block, &new_block), only_in(&new_block, &old_block));
    with_preferences(
        &mut files,
        &dropped.iter().map(String::as_str).collect_vec(),
        &stated.iter().map(String::as_str).collect_vec(),
    )?;

    note_removals(&mut tx, &skill, &before, &files).await?;
    sqlx::query("UPDATE user_skills SET edited = true WHERE id = $1").bind(skill.id).execute(&mut *tx).await?;
    versions::publish(&mut tx, &skill, &files, VersionSource::Edited, EventKind::Edited, "Edited by the user.").await?;
    finish(engine, tx, skill.id).await
}

/// Appends a version with the files of an earlier one, named by number, by tag, or by the start of its commit id.
pub async fn roll_back(engine: &Engine, user: UserId, name: &str, target: &str) -> Result<Change> {
    let id = Skill::named(&mut engine.db.begin(user).await?, name).await?.id;
    let is_named = |version: &&projection::Version| {
        target.trim_start_matches('v') == version.version.to_string()
            || target.len() >= SHORTEST_COMMIT && version.commit.starts_with(target)
    };
    let history = projection::project(engine, user, id).await?;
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
