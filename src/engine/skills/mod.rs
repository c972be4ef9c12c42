//! Skills: their versions, rules and trials, and what follows when their evidence changes.

pub(super) mod acceptances;
pub mod edit;
pub mod evolve;
pub mod folder;
pub mod import;
pub mod library;
pub mod manage;
pub mod projection;
pub(super) mod rules;
pub mod snapshots;
pub mod tend;
pub mod trials;
pub(super) mod versions;

use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use crate::db::queue::Job;
use crate::db::{UserTx, sql};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::SkillId;
use crate::domain::skill::{DRAFT_CONVERSATIONS, DRAFT_WEIGHT, RESTORE_DAYS, SkillState};
use crate::domain::skill_document::slug;
use crate::engine::Engine;

#[derive(Debug, Clone, sqlx::FromRow)]
pub(super) struct Skill {
    pub id: SkillId,
    pub name: String,
    pub description: String,
    pub state: SkillState,
    /// The version on main. A baby has none.
    pub version: Option<i32>,
    pub edited: bool,
    pub deleted: bool,
}

/// A skill after the user has changed it.
#[derive(Debug, Serialize, ToSchema)]
pub struct Change {
    pub name: String,
    pub state: SkillState,
    /// The version on main. Zero for a baby.
    pub version: i32,
    pub deleted: bool,
}

impl Skill {
    /// Nothing for a skill that is gone or merged.
    pub async fn load(tx: &mut UserTx, id: SkillId) -> Result<Option<Self>> {
        let load = "SELECT id, name, description, state, version, edited, deleted_at IS NOT NULL AS deleted \
            FROM user_skills WHERE id = $1 AND merged_into IS NULL";
        Ok(sqlx::query_as(load).bind(id).fetch_optional(&mut **tx).await?)
    }

    fn require_unfrozen(&self) -> Result<()> {
        let frozen = || Error::new(ErrorKind::Conflict, format!("{} is frozen; unfreeze it first", self.name));
        (self.state != SkillState::Frozen).then_some(()).ok_or_else(frozen)
    }

    fn require_text(&self) -> Result<()> {
        self.version.map(drop).ok_or_else(|| Error::new(ErrorKind::Conflict, format!("{} has no text yet", self.name)))
    }

    /// A skill that the user can see.
    pub async fn named(tx: &mut UserTx, name: &str) -> Result<Self> {
        let find = "SELECT skill.id, heir.name FROM user_skills skill LEFT JOIN user_skills heir ON heir.id = skill.merged_into \
            WHERE skill.name = $1";
        let skill =
            match sqlx::query_as::<_, (SkillId, Option<String>)>(find).bind(name).fetch_optional(&mut **tx).await? {
                Some((_, Some(heir))) => return Err(Error::not_found(format!("{name} was merged into {heir}"))),
                Some((id, None)) => Self::load(tx, id).await?,
                None => None,
            };
        if skill.as_ref().is_some_and(|skill| skill.deleted) {
            return Err(Error::not_found(format!("{name} was deleted"))
                .with_hint(format!("`skillmill skills restore {name}` brings it back, for {RESTORE_DAYS} days.")));
        }
        skill.ok_or_else(|| {
            Error::not_found(format!("there is no skill named {name:?}"))
                .with_hint("`skillmill skills list` shows the names.")
        })
    }
}

/// Commits a change by the user, and writes it to git without waiting for a worker.
async fn finish(engine: &Engine, mut tx: UserTx, id: SkillId) -> Result<Change> {
    let Skill { name, state, version, deleted, .. } =
        Skill::load(&mut tx, id).await?.ok_or_else(|| Error::not_found("the skill is gone"))?;
    let user = tx.user();
    tx.commit().await?;
    projection::let_lag(projection::project(engine, user, id).await);
    Ok(Change { name, state, version: version.unwrap_or(0), deleted })
}

/// Queues whatever a skill needs now that atoms have joined it, left it or changed.
pub(super) async fn evidence_changed(tx: &mut UserTx, skill: SkillId) -> Result<()> {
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
pub(super) async fn summarise(tx: &mut UserTx, id: SkillId) -> Result<Option<Skill>> {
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
pub(super) async fn due_for_draft(tx: &mut UserTx, id: SkillId) -> Result<Option<Skill>> {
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
pub(super) async fn free_name(tx: &mut UserTx, id: SkillId, wanted: &[String]) -> Result<String> {
    let names: Vec<(String, bool)> = sqlx::query_as("SELECT name, id = $1 FROM user_skills skill WHERE EXISTS (SELECT FROM skill_versions WHERE skill_id = skill.id)")
        .bind(id)
        .fetch_all(&mut **tx)
        .await?;
    let own = names.iter().filter(|(_, is_own)| *is_own).map(|(name, _)| name.clone());
    let numbered = (2..).map(|count| format!("{}-{count}", wanted[0]));
    let free = wanted.iter().cloned().chain(numbered).filter(|name| names.iter().all(|(taken, _)| taken != name));
    Ok(own.chain(free).next().expect("there are always more numbers"))
}
