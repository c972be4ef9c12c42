//! What one conversation shows about its user.

use chrono::{DateTime, TimeDelta, Utc};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::matrix::{Dimension, Direction, NEUTRAL};
use crate::domain::error::{Error, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Facet {
    pub session_id: String,
    pub timestamp: DateTime<Utc>,
    pub user: String,
    pub underlying_goal: String,
    pub brief_summary: String,
    pub session_type: SessionType,
    pub outcome: Achievement,
    pub user_signals: Signals,
    pub agent_performance: Performance,
    /// At most one for each matrix.
    pub proposed_adjustments: Vec<Adjustment>,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, sqlx::Type, JsonSchema, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum SessionType {
    #[default]
    SingleTask,
    MultiTask,
    IterativeRefinement,
    Discussion,
    Debugging,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, sqlx::Type, JsonSchema, ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Achievement {
    FullyAchieved,
    #[default]
    MostlyAchieved,
    PartiallyAchieved,
    NotAchieved,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Signals {
    pub communication_style: String,
    pub decision_pattern: String,
    pub feedback_type: String,
    pub frustration_moments: Vec<String>,
    pub satisfaction_moments: Vec<String>,
    /// It decides the language of the profile, and nothing else.
    pub writes_chinese: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Performance {
    pub helpfulness: String,
    pub response_fit: String,
    pub autonomy_fit: String,
    pub main_success: String,
    pub main_friction: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Adjustment {
    pub dimension: Dimension,
    pub direction: Direction,
    /// The user's own words.
    pub evidence: String,
}

/// An observation that a caller supplies.
#[derive(Debug, Clone, Deserialize, ToSchema)]
pub struct Entry {
    pub dimension: Dimension,
    /// Where the user wants it: a number from 0 to 1, of which only the side of 0.5 counts, or `up` or `down`.
    #[schema(value_type = Value, example = 0.8)]
    pub value: Value,
    pub confidence: f64,
    #[serde(default)]
    pub evidence: String,
}

impl Entry {
    /// Nothing for a value of exactly 0.5.
    pub fn adjustment(&self) -> Result<Option<Adjustment>> {
        let direction = match self.value.as_f64() {
            Some(value) => (0.0..=1.0).contains(&value).then(|| Direction::of(value - NEUTRAL)),
            None => Direction::deserialize(&self.value).ok().map(Some),
        };
        let direction = direction.filter(|_| (0.0..=1.0).contains(&self.confidence)).ok_or_else(|| {
            Error::invalid(format!(
                "the entry for {} needs a confidence from 0 to 1, and a value from 0 to 1, `up` or `down`",
                self.dimension
            ))
        })?;
        Ok(direction.map(|direction| Adjustment {
            dimension: self.dimension,
            direction,
            evidence: self.evidence.trim().into(),
        }))
    }
}

/// Keeps the first for each matrix.
pub fn one_for_each_matrix(adjustments: impl IntoIterator<Item = Adjustment>) -> Vec<Adjustment> {
    adjustments.into_iter().unique_by(|adjustment| adjustment.dimension.is_emotion()).collect()
}

/// Whether one more facet at `time` leaves every 24 hours with at most `limit`.
pub fn has_room(taken: &[DateTime<Utc>], time: DateTime<Utc>, limit: usize) -> bool {
    let day = TimeDelta::hours(24);
    let near = taken.iter().copied().filter(|taken| (*taken - time).abs() < day).chain([time]).sorted().collect_vec();
    near.windows(limit + 1).all(|run| run[limit] - run[0] >= day)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn a_facet_is_refused_exactly_when_some_day_would_overflow(hours in prop::collection::vec(0i64..100, 0..40), limit in 0usize..5) {
            let (at, mut taken) = (|hour| DateTime::UNIX_EPOCH + TimeDelta::hours(hour), Vec::new());
            for hour in hours {
                let count = |start: i64| taken.iter().chain([&at(hour)]).filter(|time| (at(start)..at(start + 24)).contains(time)).count();
                let fits = (0..100).all(|start| count(start) <= limit);
                prop_assert_eq!(has_room(&taken, at(hour), limit), fits);
                taken.extend(fits.then(|| at(hour)));
            }
        }
    }
}
