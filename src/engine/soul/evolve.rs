//! Plans and makes the changes to a profile and to recipes, and holds back what needs the user's approval.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::observe::apply_new_facets;
use super::recipes::current_recipes;
use super::state::{self, Drift, Sitting, SoulQuote, StoredFacet, awaiting_approval, quotes};
use super::versions::{self, ProfileData, Target};
use super::{Status, projection};
use crate::db::sql;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::UserId;
use crate::domain::soul::matrix::{Dimension, Direction, rounded};
use crate::domain::soul::profile::{asks_for, synthesise};
use crate::domain::soul::recipe::Recipes;
use crate::engine::Engine;
use crate::engine::skills::projection::let_lag;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SoulChange {
    pub dimension: Dimension,
    /// `personality`, `emotion`, or the name of a recipe.
    pub field: String,
    /// A number, or for a recipe the id of a task, or null where it has none.
    pub old_value: Value,
    pub new_value: Value,
    pub evidence: String,
    /// The share of the observations of that dimension that point this way.
    pub confidence: f64,
    #[serde(default)]
    pub needs_approval: bool,
    /// They are left out of snapshots, which outlive conversations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quotes: Vec<SoulQuote>,
}

impl SoulChange {
    pub fn summary(&self) -> String {
        match (self.old_value.as_str(), self.new_value.as_str()) {
            (_, Some(task)) => format!("{} gains {task}", self.field),
            (Some(task), _) => format!("{} loses {task}", self.field),
            _ => format!("{} {} to {}", self.dimension, self.old_value, self.new_value),
        }
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Proposals {
    pub status: Status,
    pub proposals: Vec<SoulChange>,
    pub reason: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Passed {
    pub status: Status,
    /// Null when nothing changed.
    pub version_tag: Option<String>,
    pub changes: Vec<SoulChange>,
    pub recipes_changed: Vec<String>,
    /// Below the home folder. Null while there is no profile.
    pub profile_path: Option<String>,
    pub awaiting_approval: Vec<Drift>,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    /// The profile if it is due, and the recipes.
    Automatic,
    /// The profile, whether or not anything has moved.
    Synthesise,
    /// The profile, if any value has moved.
    Soul,
    Recipes,
}

const PASSES_SPENT: &str = "The day's pass has been made. The next can be made tomorrow.";

async fn has_pass_left(sitting: &mut Sitting<'_>) -> Result<bool> {
    let passes: i64 = sqlx::query_scalar(sql!("soul/passes_today")).fetch_one(&mut *sitting.tx).await?;
    Ok(passes < sitting.settings.evolve.max_passes_per_day.into())
}

async fn recent_facets(sitting: &mut Sitting<'_>) -> Result<Vec<StoredFacet>> {
    state::facets(&mut sitting.tx, Some(sitting.settings.synthesis.facets_read)).await
}

/// Each value that differs from the one that is served.
pub(super) async fn plan_profile(sitting: &mut Sitting<'_>) -> Result<Vec<SoulChange>> {
    let facets = state::facets(&mut sitting.tx, None).await?;
    let (moves, soul) = (state::moves(&mut sitting.tx, &facets).await?, &sitting.soul);
    let change = |dimension: Dimension| {
        let (old, new) = (soul.synthesis.served.get(dimension), soul.values.get(dimension));
        let direction = Direction::of(new - old)?;
        let mut since = moves
            .iter()
            .rev()
            .filter(|moved| moved.dimension == dimension)
            .take_while_inclusive(|moved| moved.old_value != old)
            .collect_vec();
        since.retain(|moved| Direction::of(moved.new_value - moved.old_value) == Some(direction));
        let recent = facets.iter().take(sitting.settings.synthesis.facets_read.into());
        let asked = recent
            .flat_map(|stored| &stored.facet.proposed_adjustments)
            .filter(|asked| asked.dimension == dimension)
            .collect_vec();
        let agreeing = asked.iter().filter(|asked| asked.direction == direction).count();
        Some(SoulChange {
            dimension,
            field: if dimension.is_emotion() { "emotion" } else { "personality" }.into(),
            old_value: json!(old),
            new_value: json!(new),
            evidence: match since.iter().map(|moved| moved.facets.len()).sum::<usize>() {
                0 => "The value was set in the matrix.".into(),
                count => format!("{count} conversations asked for {}.", asks_for(dimension, direction)),
            },
            confidence: rounded(agreeing as f64 / asked.len().max(1) as f64),
            needs_approval: soul.needs_approval(dimension, sitting.settings),
            quotes: since.iter().rev().flat_map(|moved| moved.quotes.clone()).collect(),
        })
    };
    Ok(Dimension::ALL.into_iter().filter_map(change).collect())
}

/// What the user has rolled back or edited by hand comes back only on new evidence.
async fn plan_recipes(sitting: &mut Sitting<'_>) -> Result<(Recipes, Vec<SoulChange>)> {
    let by_hand = "SELECT coalesce(max(memory_id), 0) FROM evolution_snapshots WHERE target = 'recipe' AND trigger IN ('rollback', 'edit')";
    let (by_hand, facets): (i64, _) =
        (sqlx::query_scalar(by_hand).fetch_one(&mut *sitting.tx).await?, recent_facets(sitting).await?);
    let evidence = facets
        .iter()
        .filter(|stored| stored.memory_id > by_hand)
        .map(|stored| (stored.memory_id, &stored.facet))
        .collect_vec();
    let (mut recipes, mut changes) = (current_recipes(&mut sitting.tx).await?, Vec::new());
    for recipe in recipes.values_mut() {
        for amended in recipe.evolve(&evidence, sitting.settings.evolve.recipe_observations) {
            let (task, count) = (json!(amended.task), amended.facets.len());
            let (old_value, new_value) = if amended.is_added { (Value::Null, task) } else { (task, Value::Null) };
            changes.push(SoulChange {
                dimension: amended.dimension,
                field: recipe.name.clone(),
                old_value,
                new_value,
                evidence: format!(
                    "{count} conversations of this kind asked for {}.",
                    asks_for(amended.dimension, amended.direction)
                ),
                confidence: rounded(count as f64 / (count + amended.against) as f64),
                needs_approval: false,
                quotes: quotes(&facets, amended.facets, amended.dimension),
            });
        }
        recipe.check()?;
    }
    Ok((recipes, changes))
}

/// What a pass would change. Nothing is stored.
pub async fn proposals(engine: &Engine, user: UserId) -> Result<Proposals> {
    let mut sitting = Sitting::begin(engine, user).await?;
    apply_new_facets(&mut sitting).await?;
    let proposals = [plan_profile(&mut sitting).await?, plan_recipes(&mut sitting).await?.1].concat();
    let (status, reason) = match (has_pass_left(&mut sitting).await?, proposals.is_empty()) {
        (false, _) => (Status::Blocked, PASSES_SPENT),
        (_, true) => (Status::Ok, "The evidence supports no change yet."),
        _ => (Status::Ok, "Each of these has its evidence. Nothing was changed."),
    };
    Ok(Proposals { status, proposals, reason: reason.into() })
}

pub async fn pass(engine: &Engine, user: UserId, pass: Pass) -> Result<Passed> {
    let mut sitting = Sitting::begin(engine, user).await?;
    let has_news = apply_new_facets(&mut sitting).await?
        || sitting.soul.synthesis.awaits_pass
        || sitting.soul.is_due(sitting.settings);
    if pass == Pass::Automatic && !has_news {
        return Ok(passed(&sitting, Status::Ok, "There is nothing new."));
    }
    if !has_pass_left(&mut sitting).await? {
        let blocked = passed(&sitting, Status::Blocked, PASSES_SPENT);
        return sitting.commit().await.map(|()| blocked);
    }
    let (trigger, mut made) = (if pass == Pass::Automatic { "automatic" } else { "manual" }, Vec::new());
    let mut changes = plan_profile(&mut sitting).await?;
    let remakes_profile = match pass {
        Pass::Automatic => sitting.soul.is_due(sitting.settings),
        Pass::Soul => changes.iter().any(|change| !change.needs_approval),
        other => other == Pass::Synthesise,
    };
    let servable = sitting.soul.servable(sitting.settings);
    changes.retain_mut(|change| {
        (change.new_value, change.needs_approval) = (json!(servable.get(change.dimension)), false);
        remakes_profile && change.new_value != change.old_value
    });
    if remakes_profile {
        made.push(remake_profile(&mut sitting, trigger, &changes).await?);
    }
    let mut recipes_changed = Vec::new();
    if matches!(pass, Pass::Automatic | Pass::Recipes) {
        let (recipes, amended) = plan_recipes(&mut sitting).await?;
        if !amended.is_empty() {
            made.push(versions::snapshot(&mut sitting, Target::Recipe, trigger, &amended, &recipes, None).await?);
        }
        recipes_changed = amended.iter().map(|change| change.field.clone()).dedup().collect();
        changes.extend(amended);
    }
    sitting.soul.synthesis.awaits_pass &= pass != Pass::Automatic;
    let is_held =
        made.is_empty() && pass == Pass::Soul && !awaiting_approval(&sitting.soul, sitting.settings).is_empty();
    let passed = match () {
        () if is_held => passed(&sitting, Status::Blocked, "The change waits for the user's approval."),
        () if made.is_empty() => passed(&sitting, Status::Ok, "The evidence supports no change yet."),
        () => passed(&sitting, Status::Ok, "The change is made."),
    };
    finish(engine, sitting, Passed { version_tag: made.into_iter().next(), changes, recipes_changed, ..passed }).await
}

fn passed(sitting: &Sitting<'_>, status: Status, reason: &str) -> Passed {
    Passed {
        status,
        version_tag: None,
        changes: Vec::new(),
        recipes_changed: Vec::new(),
        profile_path: sitting.soul.synthesis.profile.as_ref().map(|_| projection::profile_path(sitting.tx.user())),
        awaiting_approval: awaiting_approval(&sitting.soul, sitting.settings),
        reason: reason.into(),
    }
}

pub(super) async fn finish<T>(engine: &Engine, sitting: Sitting<'_>, result: T) -> Result<T> {
    let user = sitting.tx.user();
    sitting.commit().await?;
    let_lag(projection::project(engine, user).await);
    Ok(result)
}

pub(super) async fn remake_profile(sitting: &mut Sitting<'_>, trigger: &str, changes: &[SoulChange]) -> Result<String> {
    let (facets, values) = (recent_facets(sitting).await?, sitting.soul.servable(sitting.settings));
    let profile = synthesise(&values, &facets.iter().map(|stored| &stored.facet).collect_vec(), sitting.settings);
    let data = ProfileData { profile, values, approved: sitting.soul.synthesis.approved.clone() };
    versions::serve(sitting, data, trigger, changes, None).await
}

/// Serves the drift that waits, or with `accepts` false takes the matrices back to what is served. Neither is a pass.
pub async fn decide(engine: &Engine, user: UserId, accepts: bool) -> Result<Passed> {
    let mut sitting = Sitting::begin(engine, user).await?;
    let waiting = awaiting_approval(&sitting.soul, sitting.settings);
    if waiting.is_empty() {
        return Err(Error::new(ErrorKind::Conflict, "nothing waits for approval"));
    }
    for Drift { dimension, served, value, .. } in waiting {
        if accepts {
            sitting.soul.synthesis.approved.set(dimension, value);
        } else {
            sitting.reset(dimension, served, "The user declined the change.").await?;
        }
    }
    if !accepts {
        let declined =
            passed(&sitting, Status::Ok, "The change is declined, and the matrices are back at what is served.");
        return finish(engine, sitting, declined).await;
    }
    let changes = plan_profile(&mut sitting).await?;
    let version_tag = Some(remake_profile(&mut sitting, "approval", &changes).await?);
    let approved =
        Passed { version_tag, changes, ..passed(&sitting, Status::Ok, "The change is approved, and served.") };
    finish(engine, sitting, approved).await
}
