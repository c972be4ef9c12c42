//! What a user's AI is good at, how far it has grown, and where it could grow next.

use serde::Serialize;
use utoipa::ToSchema;

use crate::db::sql;
use crate::domain::atom::CATEGORIES;
use crate::domain::error::Result;
use crate::domain::growth::{Achievements, Growth, HALF_WAY_POINTS};
use crate::domain::ids::UserId;
use crate::engine::Engine;

/// Tasks that score less than this on average took corrections or went badly.
const STRUGGLING_SCORE: f64 = 6.0;
const MISSING_SUGGESTED: usize = 3;

#[derive(Debug, Serialize, ToSchema)]
pub struct AbilityProfile {
    pub growth: Growth,
    /// One for each category.
    pub abilities: Vec<Ability>,
    /// An ability's score is `100 * points / (points + half_way_points)`, of the points in its category.
    pub half_way_points: i64,
    pub tags: Vec<TagWeight>,
    pub suggestions: Vec<GrowthSuggestion>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Ability {
    pub category: String,
    pub score: i64,
    pub counts: Achievements,
}

#[derive(Debug, Serialize, sqlx::FromRow, ToSchema)]
pub struct TagWeight {
    pub tag: String,
    pub skills: i64,
    /// The number of tasks behind those skills.
    pub weight: i64,
}

#[derive(Debug, Clone, Copy, Serialize, sqlx::Type, ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Gap {
    /// A served skill whose tasks go badly.
    Struggling,
    /// A baby that needs more conversations.
    Unripe,
    /// A category with no served skill.
    Missing,
}

#[derive(Debug, Serialize, sqlx::FromRow, ToSchema)]
pub struct GrowthSuggestion {
    pub kind: Gap,
    pub category: String,
    pub skill: Option<String>,
    /// One of that skill's tasks.
    pub example: Option<String>,
    /// The mean score of its tasks.
    pub score: Option<f64>,
}

#[derive(sqlx::FromRow)]
struct InCategory {
    category: String,
    #[sqlx(flatten)]
    counts: Achievements,
}

pub async fn profile(engine: &Engine, user: UserId) -> Result<AbilityProfile> {
    let mut tx = engine.db.begin(user).await?;
    let found: Vec<InCategory> = sqlx::query_as(sql!("cockpit/growth")).fetch_all(&mut *tx).await?;
    let ability = |category: &String| {
        let counts = found.iter().find(|row| row.category == *category).map(|row| row.counts).unwrap_or_default();
        Ability { category: category.clone(), score: counts.ability(), counts }
    };
    let abilities: Vec<Ability> = CATEGORIES.keys().map(ability).collect();
    let mut suggestions = sqlx::query_as(sql!("cockpit/gaps")).bind(STRUGGLING_SCORE).fetch_all(&mut *tx).await?;
    let missing = abilities.iter().filter(|ability| ability.counts.skills == 0).take(MISSING_SUGGESTED);
    suggestions.extend(missing.map(|Ability { category, .. }| GrowthSuggestion {
        kind: Gap::Missing,
        category: category.clone(),
        skill: None,
        example: None,
        score: None,
    }));
    Ok(AbilityProfile {
        growth: found.iter().map(|row| row.counts).fold(Achievements::default(), Achievements::plus).growth(),
        abilities,
        half_way_points: HALF_WAY_POINTS,
        tags: sqlx::query_as(sql!("cockpit/tags")).fetch_all(&mut *tx).await?,
        suggestions,
    })
}
