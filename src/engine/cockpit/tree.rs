//! The skill tree: every skill under its category, and which of them the user has not seen yet.

use std::cmp::Reverse;
use std::collections::HashSet;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::OTHER;
use crate::db::sql;
use crate::domain::error::Result;
use crate::domain::ids::UserId;
use crate::engine::Engine;
use crate::engine::skills::library::{self, ListedSkill};

#[derive(Debug, Serialize, ToSchema)]
pub struct SkillTree {
    /// Send it back once the user has seen this tree.
    pub as_of: DateTime<Utc>,
    /// The fullest first.
    pub categories: Vec<Branch>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Branch {
    pub category: String,
    pub skills: Vec<Leaf>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Leaf {
    #[serde(flatten)]
    pub skill: ListedSkill,
    /// It appeared, or was first served, since the user last saw the tree.
    pub is_new: bool,
}

pub async fn tree(engine: &Engine, user: UserId) -> Result<SkillTree> {
    let (as_of, new): (_, Vec<String>) =
        sqlx::query_as(sql!("cockpit/new_skills")).fetch_one(&mut *engine.db.begin(user).await?).await?;
    let new: HashSet<String> = new.into_iter().collect();
    let skills = library::list(engine, user, &Default::default(), &Default::default()).await?.items;
    let categories = skills
        .into_iter()
        .map(|skill| Leaf { is_new: new.contains(&skill.name), skill })
        .into_group_map_by(|Leaf { skill, .. }| {
            if skill.category.is_empty() { OTHER } else { &skill.category }.to_owned()
        })
        .into_iter()
        .map(|(category, skills)| Branch { category, skills })
        .sorted_by_key(|branch| (Reverse(branch.skills.len()), branch.category.clone()));
    Ok(SkillTree { as_of, categories: categories.collect() })
}

pub async fn mark_seen(engine: &Engine, user: UserId, as_of: DateTime<Utc>) -> Result<()> {
    let mut tx = engine.db.begin(user).await?;
    let mark = "UPDATE user_evolution_config SET tree_seen_at = greatest(tree_seen_at, least($1, now()))";
    sqlx::query(mark).bind(as_of).execute(&mut *tx).await?;
    tx.commit().await
}
