//! Looking at skills: the list, the text, where it came from and how it changed.

use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::projection::{self, Version};
use super::{Skill, rules, trials, versions};
use crate::db::sql;
use crate::domain::error::{Error, Result};
use crate::domain::ids::{TrajectoryId, UserId};
use crate::domain::merge::unified_diff;
use crate::domain::page::{Page, Window};
use crate::domain::proposal::holds;
use crate::domain::skill::{RESTORE_DAYS, RuleKind, SkillState};
use crate::domain::skill_document::{Files, SKILL_FILE, SkillDocument};
use crate::engine::Engine;

#[derive(Debug, Serialize, Deserialize, sqlx::FromRow, utoipa::ToSchema)]
pub struct ListedSkill {
    pub name: String,
    pub description: String,
    pub state: SkillState,
    /// Zero for a baby.
    pub version: i32,
    /// The version on trial.
    pub candidate: Option<i32>,
    pub use_count: i64,
    pub conversations: i64,
    pub project: Option<String>,
    pub category: String,
    pub tags: Vec<String>,
    pub created_at: DateTime<Utc>,
    pub updated_at: DateTime<Utc>,
    pub deleted_at: Option<DateTime<Utc>>,
    /// When the night found that it had gone unused for 30 days. A use clears it.
    pub idle_since: Option<DateTime<Utc>>,
}

#[derive(Debug, Default, Deserialize, utoipa::IntoParams, clap::Args)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct SkillFilter {
    /// Text to find in the name, the tags, the description or the skill itself
    #[arg(long = "search", value_name = "TEXT")]
    pub q: Option<String>,
    /// Only skills with this tag
    #[arg(long)]
    pub tag: Option<String>,
    /// Only skills in this state
    #[arg(long)]
    pub state: Option<SkillState>,
    /// Only skills of this category
    #[arg(long)]
    pub category: Option<String>,
    /// List the deleted skills instead
    #[arg(long)]
    pub deleted: bool,
    /// Names go up, and the others down. By default, served skills come first, by conversations
    #[arg(long)]
    pub sort: Option<Sort>,
    /// Turn the order around
    #[arg(long)]
    pub reverse: bool,
}

#[derive(Debug, Clone, Copy, Deserialize, sqlx::Type, utoipa::ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Sort {
    Name,
    Created,
    Updated,
    Uses,
    Conversations,
}

#[derive(Debug, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ShownSkill {
    pub name: String,
    pub state: SkillState,
    pub version: i32,
    /// Text by path.
    #[schema(value_type = std::collections::BTreeMap<String, String>)]
    pub files: Files,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Sources {
    /// The learned lines of the served version, in its order.
    pub rules: Vec<SourcedRule>,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct SourcedRule {
    pub kind: RuleKind,
    pub text: String,
    pub evidence: Vec<Quote>,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Quote {
    pub conversation_id: String,
    pub message: usize,
    pub quote: String,
}

#[derive(Debug, Serialize, sqlx::FromRow, utoipa::ToSchema)]
pub struct SourceAtom {
    pub conversation_id: String,
    pub start: i32,
    pub end: i32,
    pub intent: String,
    pub score: i16,
    /// No draft has used it yet.
    pub held_out: bool,
}

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Diff {
    /// Zero stands for no skill.
    pub from: i32,
    pub to: i32,
    pub diff: String,
}

pub async fn list(engine: &Engine, user: UserId, filter: &SkillFilter, window: &Window) -> Result<Page<ListedSkill>> {
    let SkillFilter { q, tag, state, category, deleted, sort, reverse } = filter;
    let list = sqlx::query_as(sql!("skills/list"))
        .bind(q)
        .bind(tag)
        .bind(state)
        .bind(category)
        .bind(deleted)
        .bind(sort)
        .bind(reverse);
    let list = list.bind(window.rows()).bind(i64::from(window.offset()?)).bind(RESTORE_DAYS);
    let mut tx = engine.db.begin(user).await?;
    // With many users PostgreSQL would plan this anew at each call, which takes longer than running it.
    sqlx::raw_sql("SET LOCAL plan_cache_mode = force_generic_plan").execute(&mut *tx).await?;
    window.page_at_offset(list.fetch_all(&mut *tx).await?)
}

/// The served version, unless another is asked for. A baby has only its frontmatter.
pub async fn show(engine: &Engine, user: UserId, name: &str, version: Option<i32>) -> Result<ShownSkill> {
    let mut tx = engine.db.begin(user).await?;
    let skill = Skill::named(&mut tx, name).await?;
    let version = version.or(skill.version);
    let files = match version {
        Some(version) => versions::files(&mut tx, &skill, version).await?,
        None => Files::from([(
            SKILL_FILE.into(),
            SkillDocument::new(name, &skill.description, Default::default(), String::new()).render(),
        )]),
    };
    Ok(ShownSkill { name: skill.name, state: skill.state, version: version.unwrap_or(0), files })
}

pub async fn sources(engine: &Engine, user: UserId, name: &str) -> Result<Sources> {
    let mut tx = engine.db.begin(user).await?;
    let skill = Skill::named(&mut tx, name).await?;
    let files = versions::served(&mut tx, &skill).await?;
    let mut rules = rules::of_skill(&mut tx, skill.id).await?;
    rules.retain(|rule| files.as_ref().is_some_and(|files| holds(files, rule)));
    rules.sort_by_key(|rule| {
        (rule.kind, files.as_ref().and_then(|files| files[SKILL_FILE].find(&rule.text)).unwrap_or(usize::MAX))
    });
    let quoted =
        rules.iter().flat_map(|rule| &rule.evidence).map(|evidence| evidence.trajectory_id).unique().collect_vec();
    let names =
        sqlx::query_as("SELECT id, conversation_id FROM evolution_trajectories WHERE id = ANY($1)").bind(quoted);
    let names: std::collections::HashMap<TrajectoryId, String> = names.fetch_all(&mut *tx).await?.into_iter().collect();
    let sourced = rules.into_iter().map(|rule| {
        let quotes = rule.evidence.into_iter().filter_map(|evidence| {
            Some(Quote {
                conversation_id: names.get(&evidence.trajectory_id)?.clone(),
                message: evidence.position,
                quote: evidence.quote,
            })
        });
        SourcedRule { kind: rule.kind, text: rule.text, evidence: quotes.collect() }
    });
    Ok(Sources { rules: sourced.collect() })
}

/// Every atom that feeds a skill, oldest first.
pub async fn source_atoms(engine: &Engine, user: UserId, name: &str, window: &Window) -> Result<Page<SourceAtom>> {
    let mut tx = engine.db.begin(user).await?;
    let list = sqlx::query_as(sql!("skills/conversations")).bind(Skill::named(&mut tx, name).await?.id);
    window.page_at_offset(list.bind(window.rows()).bind(i64::from(window.offset()?)).fetch_all(&mut *tx).await?)
}

/// Oldest first. It names commits, so it also mends the repository.
pub async fn history(engine: &Engine, user: UserId, name: &str) -> Result<Vec<Version>> {
    let skill = Skill::named(&mut engine.db.begin(user).await?, name).await?;
    projection::history(engine, user, skill.id).await
}

/// Without `to`: to the candidate, or else to main. Without `from`: from the parent of `to`.
pub async fn diff(engine: &Engine, user: UserId, name: &str, from: Option<i32>, to: Option<i32>) -> Result<Diff> {
    let mut tx = engine.db.begin(user).await?;
    let skill = Skill::named(&mut tx, name).await?;
    let candidate = trials::current(&mut tx, skill.id).await?.map(|trial| trial.version);
    let to =
        to.or(candidate).or(skill.version).ok_or_else(|| Error::not_found(format!("{name} has no version yet")))?;
    let new = versions::files(&mut tx, &skill, to).await?;
    let parent =
        sqlx::query_scalar("SELECT coalesce(parent, 0) FROM skill_versions WHERE skill_id = $1 AND version = $2");
    let from = from.unwrap_or(parent.bind(skill.id).bind(to).fetch_one(&mut *tx).await?);
    let old = if from == 0 { Files::new() } else { versions::files(&mut tx, &skill, from).await? };
    Ok(Diff { from, to, diff: unified_diff([&format!("v{from}"), &format!("v{to}")], [&old, &new]) })
}
