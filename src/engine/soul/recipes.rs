//! The recipes that a user has now, and saving their own.

use super::evolve::finish;
use super::state::Sitting;
use super::versions::{Target, history, snapshot};
use crate::db::UserTx;
use crate::domain::error::{Error, Result};
use crate::domain::ids::UserId;
use crate::domain::redact::redact;
use crate::domain::soul::recipe::{Recipe, Recipes, shipped};
use crate::engine::Engine;

const MOST_RECIPES: usize = 100;

/// A recipe is never deleted: one that the latest snapshot lacks is as an earlier one, or the seeds, have it.
pub(super) async fn current_recipes(tx: &mut UserTx) -> Result<Recipes> {
    let saved = history(tx)
        .await?
        .into_iter()
        .filter(|stored| stored.target == Target::Recipe)
        .filter_map(|stored| stored.recipes());
    Ok(shipped().into_iter().chain(saved.flatten()).collect())
}

pub async fn list(engine: &Engine, user: UserId) -> Result<Vec<Recipe>> {
    Ok(current_recipes(&mut engine.db.begin(user).await?).await?.into_values().collect())
}

/// Adds a recipe of the user's own, or takes the place of the one with its name.
pub async fn save(engine: &Engine, user: UserId, yaml: &str) -> Result<Recipe> {
    let (recipe, mut sitting) = (Recipe::parse(&redact(yaml))?, Sitting::begin(engine, user).await?);
    let mut recipes = current_recipes(&mut sitting.tx).await?;
    if recipes.insert(recipe.name.clone(), recipe.clone()).as_ref() != Some(&recipe) {
        if recipes.len() > MOST_RECIPES {
            return Err(Error::too_large(format!("a user may have {MOST_RECIPES} recipes")));
        }
        snapshot(&mut sitting, Target::Recipe, "edit", &[], &recipes, None).await?;
    }
    finish(engine, sitting, recipe).await
}
