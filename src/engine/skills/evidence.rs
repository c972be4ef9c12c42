//! What follows when atoms join a skill, leave it or change.

use itertools::Itertools;

use super::{Skill, trials};
use crate::db::queue::Job;
use crate::db::{UserTx, sql};
use crate::domain::error::Result;
use crate::domain::ids::SkillId;
use crate::domain::skill::{DRAFT_CONVERSATIONS, DRAFT_WEIGHT, SkillState};
use crate::domain::skill_document::slug;

/// Queues whatever a skill needs now that atoms have joined it, left it or changed.
pub(in crate::engine) async fn evidence_changed(tx: &mut UserTx, skill: SkillId) -> Result<()> {
    if summarise(tx, skill).await?.is_some_and(|skill| skill.state != SkillState::Baby) {
        tx.enqueue(Job::Tend { skill }).await?;
    }
    if trials::current(tx, skill).await?.is_some() {
        tx.enqueue(Job::Check { skill }).await?;
    } else if due_for_draft(tx, skill).await?.is_some() {
        tx.enqueue(Job::Draft { skill }).await?;
    }
    Ok(())
}

/// Brings up to date what a skill takes from its atoms. A baby without atoms is deleted.
pub(in crate::engine) async fn summarise(tx: &mut UserTx, id: SkillId) -> Result<Option<Skill>> {
    let first_tags: Option<Vec<String>> =
        sqlx::query_scalar(sql!("routing/summarise")).bind(id).fetch_optional(&mut **tx).await?;
    match first_tags {
        // The suffix leaves the plain name free for a skill that has earned it.
        Some(tags) => {
            let name = format!("{}-{:08x}", slug(&tags.iter().take(3).join(" ")), id.0.as_u128() as u32);
            let rename = "UPDATE user_skills SET description = $3, \
                    name = CASE WHEN EXISTS (SELECT FROM skill_versions WHERE skill_id = $1) THEN name ELSE $2 END \
                WHERE id = $1 AND state = 'baby' AND deleted_at IS NULL";
            sqlx::query(rename)
                .bind(id)
                .bind(name)
                .bind(format!("Gathering evidence about: {}", tags.join(", ")))
                .execute(&mut **tx)
                .await?;
        }
        None => {
            if sqlx::query("DELETE FROM user_skills WHERE id = $1 AND state = 'baby'")
                .bind(id)
                .execute(&mut **tx)
                .await?
                .rows_affected()
                == 1
            {
                tx.enqueue(Job::Project { skill: id }).await?;
            }
        }
    }
    Skill::load(tx, id).await
}

/// The skill, if it has enough new evidence for a draft and nothing stands in the way.
pub(in crate::engine) async fn due_for_draft(tx: &mut UserTx, id: SkillId) -> Result<Option<Skill>> {
    let Some(skill) = Skill::load(tx, id).await?.filter(|skill| skill.state != SkillState::Frozen && !skill.deleted)
    else {
        return Ok(None);
    };
    let pending = sqlx::query_as(sql!("skills/pending")).bind(id).bind(skill.state == SkillState::Baby);
    let (weight, conversations): (i64, i64) = pending.fetch_one(&mut **tx).await?;
    let is_due =
        weight >= DRAFT_WEIGHT && conversations >= DRAFT_CONVERSATIONS && trials::current(tx, id).await?.is_none();
    Ok(is_due.then_some(skill))
}

/// The first of `wanted` that no other skill has, or else the first with a number. A skill with a repository keeps its own.
pub(in crate::engine) async fn free_name(tx: &mut UserTx, id: SkillId, wanted: &[String]) -> Result<String> {
    let names: Vec<(String, bool)> = sqlx::query_as("SELECT name, id = $1 FROM user_skills skill WHERE EXISTS (SELECT FROM skill_versions WHERE skill_id = skill.id)")
        .bind(id)
        .fetch_all(&mut **tx)
        .await?;
    let own = names.iter().filter(|(_, is_own)| *is_own).map(|(name, _)| name.clone());
    let numbered = (2..).map(|count| format!("{}-{count}", wanted[0]));
    let free = wanted.iter().cloned().chain(numbered).filter(|name| names.iter().all(|(taken, _)| taken != name));
    Ok(own.chain(free).next().expect("there are always more numbers"))
}
