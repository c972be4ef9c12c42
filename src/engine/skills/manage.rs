//! What the user does to a skill as a whole: freeze, delete, restore and merge.

use super::{Skill, evidence_changed, finish, trials, versions};
use crate::db::{UserTx, sql};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::{SkillId, UserId};
use crate::domain::skill::{EventKind, RESTORE_DAYS, SkillState};
use crate::engine::Engine;
use crate::engine::learn::regroup;
use crate::engine::skills::Change;

/// Freezing stops all automatic change, a trial included. Unfreezing picks up the evidence that has waited.
pub async fn set_frozen(engine: &Engine, user: UserId, name: &str, frozen: bool) -> Result<Change> {
    let mut tx = engine.change_library(user).await?;
    let skill = Skill::named(&mut tx, name).await?;
    skill.require_text()?;
    if frozen != (skill.state == SkillState::Frozen) {
        trials::cancel(&mut tx, &skill).await?;
        let (state, event, note) = match frozen {
            true => (SkillState::Frozen, EventKind::Frozen, "Frozen by the user."),
            false => (SkillState::Main, EventKind::Unfrozen, "Unfrozen by the user."),
        };
        sqlx::query("UPDATE user_skills SET state = $2 WHERE id = $1")
            .bind(skill.id)
            .bind(state)
            .execute(&mut *tx)
            .await?;
        versions::record(&mut tx, &skill, event, skill.version, note).await?;
        if !frozen {
            versions::renumber_if_rewritten(&mut tx, &skill).await?;
        }
        evidence_changed(&mut tx, skill.id).await?;
    }
    finish(engine, tx, skill.id).await
}

/// The skill goes on taking in atoms of its kind, unseen, so that they do not grow into the same skill again.
pub async fn delete(engine: &Engine, user: UserId, name: &str) -> Result<Change> {
    let mut tx = engine.change_library(user).await?;
    let skill = Skill::named(&mut tx, name).await?;
    mark_deleted(&mut tx, &skill, "Deleted by the user.").await?;
    finish(engine, tx, skill.id).await
}

/// Keeps a baby from growing into a skill that the user has deleted, or has restored without its evidence. Says whether
/// it was such a one.
pub(in crate::engine) async fn yield_if_known(tx: &mut UserTx, baby: &Skill) -> Result<bool> {
    let known = sqlx::query_scalar(sql!("skills/claim_subject")).bind(baby.id);
    let Some(known) = known.fetch_optional(&mut **tx).await? else { return Ok(false) };
    match Skill::load(tx, known).await?.filter(Skill::is_served) {
        Some(restored) => {
            regroup::merge(tx, baby, &restored).await?;
            evidence_changed(tx, restored.id).await?;
        }
        None => mark_deleted(tx, baby, "Not learned, as it resembles a skill that the user deleted.").await?,
    }
    Ok(true)
}

async fn mark_deleted(tx: &mut UserTx, skill: &Skill, note: &str) -> Result<()> {
    trials::cancel(tx, skill).await?;
    sqlx::query(sql!("skills/delete")).bind(skill.id).execute(&mut **tx).await?;
    versions::record(tx, skill, EventKind::Deleted, None, note).await
}

pub async fn restore(engine: &Engine, user: UserId, name: &str) -> Result<Change> {
    let mut tx = engine.change_library(user).await?;
    let restored: Option<SkillId> =
        sqlx::query_scalar(sql!("skills/restore")).bind(name).bind(RESTORE_DAYS).fetch_optional(&mut *tx).await?;
    let id = restored.ok_or_else(|| {
        Error::not_found(format!("no skill named {name:?} was deleted in the last {RESTORE_DAYS} days"))
    })?;
    let skill = Skill::named(&mut tx, name).await?;
    versions::record(&mut tx, &skill, EventKind::Restored, skill.version, "Restored by the user.").await?;
    evidence_changed(&mut tx, id).await?;
    finish(engine, tx, id).await
}

/// Folds the skill `name` into the skill `into`.
pub async fn merge(engine: &Engine, user: UserId, name: &str, into: &str) -> Result<Change> {
    let mut tx = engine.change_library(user).await?;
    let (twin, keeper) = (Skill::named(&mut tx, name).await?, Skill::named(&mut tx, into).await?);
    if twin.id == keeper.id {
        return Err(Error::new(ErrorKind::Conflict, "a skill cannot be merged into itself"));
    }
    twin.require_unfrozen().and(keeper.require_unfrozen()).and(keeper.require_text())?;
    if twin.version.is_none() {
        versions::record(&mut tx, &keeper, EventKind::Merged, keeper.version, "Took in the evidence of a baby.")
            .await?;
    }
    regroup::merge(&mut tx, &twin, &keeper).await?;
    evidence_changed(&mut tx, keeper.id).await?;
    finish(engine, tx, keeper.id).await
}
