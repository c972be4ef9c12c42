//! The changes to a served skill that need no trial.

use itertools::Itertools;
use sqlx::types::Json;

use super::{Skill, rules, target, versions};
use crate::db::{UserTx, sql};
use crate::domain::atom::Lesson;
use crate::domain::error::Result;
use crate::domain::ids::{AtomId, SkillId, TrajectoryId, UserId};
use crate::domain::preference::in_force;
use crate::domain::proposal::{NewRule, follow_removals, holds, retract, with_preferences};
use crate::domain::skill::{EventKind, Evidence, RuleKind, SkillState, VersionSource};
use crate::domain::skill_document::Files;
use crate::engine::{Engine, Outcome};

pub async fn tend(engine: &Engine, user: UserId, id: SkillId) -> Result<Outcome> {
    let mut tx = engine.change_library(user).await?;
    let Some(skill) = Skill::load(&mut tx, id).await?.filter(Skill::is_served) else {
        return Ok(Outcome::Done);
    };
    if skill.state != SkillState::Frozen {
        revise(&mut tx, &skill).await?;
    }
    tx.commit().await?;
    target::retarget(engine, user, id).await?;
    Ok(Outcome::Done)
}

async fn revise(tx: &mut UserTx, skill: &Skill) -> Result<()> {
    let Some(before) = versions::served(tx, skill).await? else { return Ok(()) };
    let mut files = before.clone();
    let known = rules::of_skill(tx, skill.id).await?;
    let unfounded = known.iter().filter(|rule| rule.evidence.is_empty() && rule.kind != RuleKind::Preference);
    for rule in unfounded.filter(|rule| holds(&before, rule)) {
        retract(&mut files, rule)?;
    }
    if files != before {
        versions::withdraw(tx, skill, skill.version).await?;
    }
    let note = if files == before { "Apply what the user stated." } else { "Drop lines whose evidence was withdrawn." };
    if let Some(description) = follow_removals(&mut files, &known)? {
        rules::save(tx, skill.id, &[description]).await?;
    }
    apply_preferences(tx, skill.id, &mut files).await?;
    if files != before {
        versions::publish(tx, skill, &files, VersionSource::Revised, EventKind::Updated, note).await?;
    }
    Ok(())
}

/// Makes `files` hold the preferences that are in force, and says how many those are.
pub(in crate::engine) async fn apply_preferences(tx: &mut UserTx, skill: SkillId, files: &mut Files) -> Result<usize> {
    let stated: Vec<(AtomId, TrajectoryId, Json<Lesson>)> =
        sqlx::query_as(sql!("skills/stated")).bind(skill).fetch_all(&mut **tx).await?;
    let rule = |(atom_id, trajectory_id, Json(lesson)): (_, _, Json<Lesson>)| {
        let evidence = Evidence { atom_id, trajectory_id, position: lesson.position, quote: lesson.quote };
        NewRule::new(RuleKind::Preference, &lesson.text, vec![evidence])
    };
    let stated = stated.into_iter().map(rule).filter(NewRule::is_safe).collect_vec();
    rules::save(tx, skill, &stated).await?;
    let mut known = rules::of_skill(tx, skill).await?;
    known.retain(|rule| rule.kind == RuleKind::Preference);
    let allowed = stated
        .iter()
        .filter(|new| !known.iter().any(|rule| rule.removed && rule.text == new.text))
        .map(|rule| rule.text.as_str())
        .collect_vec();
    let kept = in_force(&allowed).into_iter().map(|index| allowed[index]).collect_vec();
    let dropped = known.iter().map(|rule| rule.text.as_str()).filter(|text| !kept.contains(text)).collect_vec();
    with_preferences(files, &dropped, &kept)?;
    Ok(kept.len())
}
