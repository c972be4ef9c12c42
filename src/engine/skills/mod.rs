//! Skills: their versions, rules and trials.

pub mod acceptances;
pub mod edit;
mod evidence;
pub mod evolve;
pub mod folder;
pub mod import;
pub mod library;
pub mod manage;
pub mod projection;
pub(super) mod rules;
pub mod snapshots;
mod source;
pub(super) mod target;
pub mod tend;
pub mod trials;
pub(super) mod versions;

use serde::Serialize;
use utoipa::ToSchema;

pub(super) use self::evidence::{due_for_draft, evidence_changed, free_name, summarise};
use crate::db::UserTx;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::SkillId;
use crate::domain::skill::{RESTORE_DAYS, SkillState};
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
    pub stays_apart: bool,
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
    fn is_served(&self) -> bool {
        self.state != SkillState::Baby && !self.deleted
    }

    /// Nothing for a skill that is gone or merged.
    pub async fn load(tx: &mut UserTx, id: SkillId) -> Result<Option<Self>> {
        let load = "SELECT id, name, description, state, version, edited, stays_apart, deleted_at IS NOT NULL AS deleted \
            FROM user_skills WHERE id = $1 AND merged_into IS NULL";
        Ok(sqlx::query_as(load).bind(id).fetch_optional(&mut **tx).await?)
    }

    fn require_unfrozen(&self) -> Result<()> {
        let frozen = || Error::new(ErrorKind::Conflict, format!("{} is frozen; unfreeze it first", self.name));
        (self.state != SkillState::Frozen).ok_or_else(frozen)
    }

    /// Gives the version on main.
    pub fn require_text(&self) -> Result<i32> {
        self.version.ok_or_else(|| Error::new(ErrorKind::Conflict, format!("{} has no text yet", self.name)))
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
