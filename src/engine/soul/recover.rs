//! Makes a user's snapshots from their `soul.git`. The facets behind them are not in it.

use serde::Deserialize;
use sqlx::types::Json;

use super::evolve::finish;
use super::state::{AGENT, Sitting};
use super::to_yaml;
use super::versions::{self, ProfileData, RECOVERED};
use crate::domain::error::{Error, Result};
use crate::domain::ids::UserId;
use crate::domain::skill_document::Files;
use crate::domain::soul::matrix::{Dimension, Values};
use crate::domain::soul::recipe::{Recipe, Recipes};
use crate::domain::yaml;
use crate::engine::Engine;
use crate::git::History;

#[derive(Deserialize)]
struct Matrices {
    personality: Values,
    emotion: Values,
}

/// Does nothing, and says so, for a user who has snapshots.
pub async fn recover(engine: &Engine, user: UserId, history: &History) -> Result<bool> {
    let mut sitting = Sitting::begin(engine, user).await?;
    if !versions::history(&mut sitting.tx).await?.is_empty() {
        return Ok(false);
    }
    for revision in &history.revisions {
        let damaged = || Error::invalid(format!("its commit number {} is not in skillmill's form", revision.version));
        let (tag, summary) = revision.message.split_once(": ").ok_or_else(damaged)?;
        let target = tag.split('_').nth(1).ok_or_else(damaged)?;
        let data = if target == "soul" {
            let data = profile(&revision.files).ok_or_else(damaged)?;
            let text = to_yaml(&data);
            sitting.soul.values = data.values.clone();
            versions::put_in_service(&mut sitting, data, tag);
            text
        } else {
            let recipes = revision.files.iter().filter(|(path, _)| path.starts_with("recipes/"));
            let named = recipes.map(|(_, text)| Recipe::parse(text).map(|recipe| (recipe.name.clone(), recipe)));
            to_yaml(&named.collect::<Result<Recipes>>()?)
        };
        let insert = sqlx::query_scalar("SELECT insert_evolution_snapshot($1, $2, $3, $4, $5, $6, agent_id => $7)");
        let insert = insert.bind(&sitting.user).bind(tag).bind(target).bind(RECOVERED).bind(Json(summary));
        let memory: i64 = insert.bind(data).bind(AGENT).fetch_one(&mut *sitting.tx).await?;
        let date = sqlx::query("UPDATE evolution_snapshots SET created_at = $2 WHERE memory_id = $1");
        date.bind(memory).bind(revision.time).execute(&mut *sitting.tx).await?;
    }
    finish(engine, sitting, true).await
}

fn profile(files: &Files) -> Option<ProfileData> {
    let (Matrices { personality, emotion }, mut values) =
        (yaml::read(files.get("matrices.yaml")?).ok()?, Values::default());
    for dimension in Dimension::ALL {
        values.set(dimension, if dimension.is_emotion() { &emotion } else { &personality }.get(dimension));
    }
    Some(ProfileData { profile: files.get("profile.md")?.clone(), approved: values.clone(), values })
}
