//! Snapshots of the profile and the recipes: taking, listing, comparing and going back to them.

use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::types::Json;
use utoipa::ToSchema;

use super::evolve::{SoulChange, finish};
use super::recipes::current_recipes;
use super::state::{AGENT, Sitting};
use super::{Status, to_yaml};
use crate::db::UserTx;
use crate::db::queue::Job;
use crate::domain::error::{Error, Result};
use crate::domain::ids::UserId;
use crate::domain::skill_document::Files;
use crate::domain::soul::matrix::{Dimension, Synthesised, Values};
use crate::domain::soul::profile::{synthesise, with_commitments};
use crate::domain::soul::recipe::{Recipes, shipped};
use crate::domain::yaml;
use crate::engine::Engine;

/// The trigger of a snapshot that was made from git. In place of its changes it has only their summary.
pub(super) const RECOVERED: &str = "recovered";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, sqlx::Type, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Target {
    Soul,
    Recipe,
    /// Only as a filter
    All,
}

/// A snapshot of the soul holds the matrices with the profile, so that they are restored together.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct ProfileData {
    pub profile: String,
    pub values: Values,
    pub approved: Values,
}

#[derive(Clone, sqlx::FromRow)]
pub(super) struct Stored {
    pub version_tag: String,
    pub target: Target,
    pub trigger: String,
    changes: serde_json::Value,
    snapshot_data: String,
    rollback_from: Option<String>,
    pub created_at: DateTime<Utc>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SoulVersion {
    pub tag: String,
    pub target: Target,
    pub timestamp: DateTime<Utc>,
    pub trigger: String,
    pub summary: String,
    pub changes: Vec<SoulChange>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SoulVersions {
    /// Newest first.
    pub versions: Vec<SoulVersion>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SoulDiff {
    pub diff: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Restored {
    pub status: Status,
    pub restored_from: String,
    /// The snapshot that the rollback made.
    pub version_tag: String,
}

impl Stored {
    /// A row that was stored through SQL may hold anything.
    fn data<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        yaml::read(&self.snapshot_data).ok()
    }

    pub fn recipes(&self) -> Option<Recipes> {
        self.data::<Recipes>()
            .filter(|recipes| recipes.iter().all(|(name, recipe)| *name == recipe.name && recipe.check().is_ok()))
    }

    fn changes(&self) -> Vec<SoulChange> {
        Vec::deserialize(&self.changes).unwrap_or_default()
    }

    pub fn summary(&self) -> String {
        if let (RECOVERED, Some(summary)) = (self.trigger.as_str(), self.changes.as_str()) {
            return summary.into();
        }
        let lines = self
            .rollback_from
            .iter()
            .map(|tag| format!("back to {tag}"))
            .chain(self.changes().iter().map(SoulChange::summary))
            .join(", ");
        if lines.is_empty() {
            if self.trigger == "edit" { "a recipe was saved" } else { "made again" }.into()
        } else {
            lines
        }
    }

    /// As git has them.
    pub fn files(&self) -> Files {
        match (self.target, self.data::<ProfileData>(), self.recipes()) {
            (Target::Soul, Some(ProfileData { profile, values, .. }), _) => {
                let matrices = to_yaml(&json!({"personality": values.matrix(false), "emotion": values.matrix(true)}));
                Files::from([("profile.md".into(), with_commitments(&profile)), ("matrices.yaml".into(), matrices)])
            }
            (Target::Recipe, _, Some(recipes)) => recipe_files(&recipes),
            _ => Files::new(),
        }
    }
}

fn recipe_files(recipes: &Recipes) -> Files {
    recipes.iter().map(|(name, recipe)| (format!("recipes/{name}.yaml"), to_yaml(recipe))).collect()
}

/// Oldest first.
pub(super) async fn history(tx: &mut UserTx) -> Result<Vec<Stored>> {
    let all = "SELECT snapshot.* FROM user_evolution_config, get_evolution_history(external_id, NULL) snapshot ORDER BY memory_id";
    Ok(sqlx::query_as(all).fetch_all(&mut **tx).await?)
}

/// Gives the new tag.
pub(super) async fn snapshot(
    sitting: &mut Sitting<'_>,
    target: Target,
    trigger: &str,
    changes: &[SoulChange],
    data: &impl Serialize,
    rollback_from: Option<&str>,
) -> Result<String> {
    let tag: String = sqlx::query_scalar("SELECT next_version_tag($1, $2)")
        .bind(&sitting.user)
        .bind(target)
        .fetch_one(&mut *sitting.tx)
        .await?;
    let changes = changes.iter().map(|change| SoulChange { quotes: Vec::new(), ..change.clone() }).collect_vec();
    let whole = json!({"version_tag": tag, "target": target, "trigger": trigger, "rollback_from": rollback_from, "changes": changes, "snapshot_data": data});
    let insert = sqlx::query("SELECT insert_evolution_snapshot($1, $2, $3, $4, $5, $6, $7, $8, $9)")
        .bind(&sitting.user)
        .bind(&tag);
    let insert = insert.bind(target).bind(trigger).bind(Json(changes)).bind(to_yaml(data)).bind(to_yaml(&whole));
    insert.bind(rollback_from).bind(AGENT).execute(&mut *sitting.tx).await?;
    sitting.tx.enqueue(Job::ProjectSoul).await?;
    Ok(tag)
}

pub(super) async fn serve(
    sitting: &mut Sitting<'_>,
    data: ProfileData,
    trigger: &str,
    changes: &[SoulChange],
    rollback_from: Option<&str>,
) -> Result<String> {
    let tag = snapshot(sitting, Target::Soul, trigger, changes, &data, rollback_from).await?;
    put_in_service(sitting, data, &tag);
    Ok(tag)
}

pub(super) fn put_in_service(sitting: &mut Sitting<'_>, data: ProfileData, tag: &str) {
    let (profile, version_tag, awaits_pass) =
        (Some(data.profile), Some(tag.into()), sitting.soul.synthesis.awaits_pass);
    sitting.soul.synthesis = Synthesised {
        served: data.values,
        approved: data.approved,
        facets_since: 0,
        awaits_pass,
        profile,
        version_tag,
    };
}

pub async fn list(engine: &Engine, user: UserId, target: Target) -> Result<SoulVersions> {
    let wanted = history(&mut engine.db.begin(user).await?)
        .await?
        .into_iter()
        .rev()
        .filter(|stored| target == Target::All || target == stored.target);
    let version = |stored: Stored| SoulVersion {
        summary: stored.summary(),
        changes: stored.changes(),
        tag: stored.version_tag,
        target: stored.target,
        timestamp: stored.created_at,
        trigger: stored.trigger,
    };
    Ok(SoulVersions { versions: wanted.map(version).collect() })
}

/// The version before a tag, and the tag's own. A tag may be given without its date. `v0_soul` and `v0_recipe` are how things were before the first snapshot.
async fn find(engine: &Engine, tx: &mut UserTx, tag: &str) -> Result<(Stored, Stored)> {
    let start = |target, version_tag: &str, snapshot_data| Stored {
        version_tag: version_tag.into(),
        target,
        trigger: String::new(),
        changes: json!([]),
        snapshot_data,
        rollback_from: None,
        created_at: DateTime::UNIX_EPOCH,
    };
    let neutral = to_yaml(&ProfileData {
        profile: synthesise(&Values::default(), &[], &engine.settings.soul),
        ..ProfileData::default()
    });
    let mut all =
        vec![start(Target::Soul, "v0_soul", neutral), start(Target::Recipe, "v0_recipe", to_yaml(&shipped()))];
    all.extend(history(tx).await?);
    let is_named = |stored: &Stored| {
        stored
            .version_tag
            .strip_prefix(tag)
            .is_some_and(|date| date.is_empty() || date.len() == "_20270131".len() && date.starts_with('_'))
    };
    let missing = || {
        Error::not_found(format!("there is no version {tag:?}"))
            .with_hint("`skillmill soul list-versions` shows the tags.")
    };
    let position = all.iter().position(is_named).ok_or_else(missing)?;
    let found = all[position].clone();
    Ok((all[..position].iter().rfind(|earlier| earlier.target == found.target).unwrap_or(&found).clone(), found))
}

/// Without `from`: from the version before `to`.
pub async fn diff(engine: &Engine, user: UserId, from: Option<&str>, to: &str) -> Result<SoulDiff> {
    let mut tx = engine.db.begin(user).await?;
    let (mut old, new) = find(engine, &mut tx, to).await?;
    if let Some(from) = from {
        old = find(engine, &mut tx, from).await?.1;
    }
    Ok(SoulDiff {
        diff: crate::domain::merge::unified_diff([&old.version_tag, &new.version_tag], [&old.files(), &new.files()]),
    })
}

pub async fn roll_back(engine: &Engine, user: UserId, tag: &str) -> Result<Restored> {
    let mut sitting = Sitting::begin(engine, user).await?;
    let (_, stored) = find(engine, &mut sitting.tx, tag).await?;
    let (from, foreign) =
        (Some(stored.version_tag.as_str()), || Error::invalid("that snapshot's data is not in skillmill's form"));
    let version_tag = if stored.target == Target::Recipe {
        let mut recipes = current_recipes(&mut sitting.tx).await?;
        recipes.extend(stored.recipes().ok_or_else(foreign)?);
        snapshot(&mut sitting, Target::Recipe, "rollback", &[], &recipes, from).await?
    } else {
        let data: ProfileData = stored.data().ok_or_else(foreign)?;
        // What was observed before the rollback must not undo it at the next pass.
        super::observe::apply_new_facets(&mut sitting).await?;
        for dimension in Dimension::ALL {
            sitting
                .reset(
                    dimension,
                    data.values.get(dimension),
                    &format!("The user rolled back to {}.", stored.version_tag),
                )
                .await?;
        }
        serve(&mut sitting, data, "rollback", &[], from).await?
    };
    finish(engine, sitting, Restored { status: Status::Ok, restored_from: stored.version_tag, version_tag }).await
}
