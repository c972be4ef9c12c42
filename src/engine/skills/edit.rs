//! What the user does to a skill by hand.

use itertools::Itertools;

use super::{Skill, evidence_changed, projection, rules, trials, versions};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::UserId;
use crate::domain::patch::Body;
use crate::domain::proposal::{holds, with_preferences};
use crate::domain::redact::redact;
use crate::domain::skill::{EventKind, SkillState, VersionSource};
use crate::domain::skill_document::{SKILL_FILE, SkillDocument};
use crate::engine::Engine;

pub const MAX_SKILL_BYTES: usize = 1 << 20;

/// Serves `text` as the skill's `SKILL.md`, and gives the version that holds it.
///
/// Every learned line that is no longer there counts as removed, and does not come back.
pub async fn edit(engine: &Engine, user: UserId, name: &str, text: &str) -> Result<i32> {
    if text.len() > MAX_SKILL_BYTES {
        return Err(Error::too_large("a SKILL.md may have at most 1 MiB"));
    }
    let text = text.trim_start_matches('\u{feff}').replace('\0', "");
    if redact(&text) != text {
        return Err(Error::invalid("the text holds what looks like a secret")
            .with_hint("Name an environment variable in its place."));
    }
    if SkillDocument::parse(&text)?.name != name {
        return Err(Error::invalid(format!("the frontmatter must have `name: {name}`")));
    }
    let mut tx = engine.change_library(user).await?;
    let skill = Skill::named(&mut tx, name).await?;
    if skill.state == SkillState::Frozen {
        return Err(Error::new(ErrorKind::Refused, format!("{name} is frozen"))
            .with_hint(format!("Run `skillmill skills unfreeze {name}` first.")));
    }
    let before = versions::served(&mut tx, &skill).await?.unwrap_or_default();
    let mut files = before.clone();
    let old_text = files.insert(SKILL_FILE.into(), text.clone()).unwrap_or_default();
    if let Some(version) = skill.version.filter(|_| old_text == text) {
        return Ok(version);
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

    let rules = rules::of_skill(&mut tx, skill.id).await?;
    let removed = rules
        .iter()
        .filter(|rule| !before.is_empty() && holds(&before, rule) && !holds(&files, rule))
        .map(|rule| rule.id)
        .collect_vec();
    let mark = "WITH removed AS (UPDATE skill_rules SET removed = true WHERE id = ANY($2)) UPDATE user_skills SET edited = true WHERE id = $1";
    sqlx::query(mark).bind(skill.id).bind(removed).execute(&mut *tx).await?;
    let version =
        versions::publish(&mut tx, &skill, &files, VersionSource::Edited, EventKind::Edited, "Edited by the user.")
            .await?;
    tx.commit().await?;
    projection::project(engine, user, skill.id).await?;
    Ok(version)
}

/// Freezing stops all automatic change, a trial included. Unfreezing picks up the evidence that has waited.
pub async fn set_frozen(engine: &Engine, user: UserId, name: &str, frozen: bool) -> Result<()> {
    let mut tx = engine.change_library(user).await?;
    let skill = Skill::named(&mut tx, name).await?;
    if skill.state == SkillState::Baby {
        return Err(Error::invalid(format!("{name} has no text yet")));
    }
    if frozen == (skill.state == SkillState::Frozen) {
        return Ok(());
    }
    trials::cancel(&mut tx, &skill).await?;
    let (state, event, note) = match frozen {
        true => (SkillState::Frozen, EventKind::Frozen, "Frozen by the user."),
        false => (SkillState::Main, EventKind::Unfrozen, "Unfrozen by the user."),
    };
    sqlx::query("UPDATE user_skills SET state = $2 WHERE id = $1").bind(skill.id).bind(state).execute(&mut *tx).await?;
    versions::record(&mut tx, &skill, event, skill.version, note).await?;
    evidence_changed(&mut tx, skill.id).await?;
    tx.commit().await?;
    projection::project(engine, user, skill.id).await.map(drop)
}
