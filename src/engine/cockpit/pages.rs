//! Skills and the soul as people read them: under a title, and with their Markdown rendered.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::db::sql;
use crate::domain::error::{Error, Result};
use crate::domain::ids::UserId;
use crate::domain::markdown::to_html;
use crate::domain::skill_document::{SKILL_FILE, SkillDocument};
use crate::domain::trial::TRIAL_DAYS;
use crate::engine::Engine;
use crate::engine::gate::release::{self, RegistryEntry};
use crate::engine::gate::{Bench, Shelf, stored};
use crate::engine::skills::library::{self, ListedSkill, SkillFilter};
use crate::engine::soul::state::{self, ShownSoul};

#[derive(Debug, Serialize, ToSchema)]
pub struct SkillPage {
    #[serde(flatten)]
    pub skill: ListedSkill,
    /// Text by path.
    pub files: BTreeMap<String, String>,
    /// The body of `SKILL.md`, with no raw HTML and no images.
    pub html: String,
    /// How long a trial may last.
    pub trial_days: i32,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SoulPage {
    #[serde(flatten)]
    pub soul: ShownSoul,
    pub profile_html: Option<String>,
}

/// By name, for the skills whose names are not for people to read.
pub async fn titles(engine: &Engine, user: UserId) -> Result<BTreeMap<String, String>> {
    let titles = sqlx::query_as(sql!("cockpit/titles")).fetch_all(&mut *engine.db.begin(user).await?).await?;
    Ok(titles.into_iter().collect())
}

pub async fn skill(engine: &Engine, user: UserId, name: &str) -> Result<SkillPage> {
    let files = library::show(engine, user, name, None).await?.files;
    let filter = SkillFilter { q: Some(name.into()), ..Default::default() };
    let matches = library::list(engine, user, &filter, &Default::default()).await?.items;
    let skill = matches.into_iter().find(|skill| skill.name == name);
    let skill = skill.ok_or_else(|| Error::not_found(format!("{name} was deleted")))?;
    let body = SkillDocument::parse(&files[SKILL_FILE]).map(|document| document.body).unwrap_or_default();
    Ok(SkillPage { skill, html: to_html(&body), files, trial_days: TRIAL_DAYS })
}

/// What the gate would rule now. Looking records no ruling.
pub async fn release(engine: &Engine, user: UserId, name: &str) -> Result<RegistryEntry> {
    let shelf = Shelf::Stored(engine, stored::find(engine, user, name, None).await?);
    let bench = Bench::of(engine, None);
    Ok(release::registry(&bench, &[shelf]).await?.remove(0))
}

pub async fn soul(engine: &Engine, user: UserId) -> Result<SoulPage> {
    let soul = state::show(engine, user).await?;
    Ok(SoulPage { profile_html: soul.profile.as_deref().map(to_html), soul })
}
