//! The two matrices, and the buffers that keep a single remark from moving them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::settings::SoulSettings;

pub const NEUTRAL: f64 = 0.5;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, sqlx::Type, JsonSchema, ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Dimension {
    Openness,
    Directness,
    Autonomy,
    Rigor,
    Warmth,
    Patience,
    Enthusiasm,
    Caution,
    Empathy,
}

impl Dimension {
    pub const ALL: [Self; 9] = {
        use Dimension::*;
        [Openness, Directness, Autonomy, Rigor, Warmth, Patience, Enthusiasm, Caution, Empathy]
    };

    pub fn is_emotion(self) -> bool {
        self >= Self::Patience
    }
}

impl std::fmt::Display for Dimension {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    #[serde(alias = "+", alias = "increase", alias = "high", alias = "higher", alias = "more")]
    Up,
    #[serde(alias = "-", alias = "decrease", alias = "low", alias = "lower", alias = "less")]
    Down,
}

impl Direction {
    /// Nothing for no change.
    pub fn of(change: f64) -> Option<Self> {
        (rounded(change) != 0.0).then_some(if change > 0.0 { Self::Up } else { Self::Down })
    }

    pub fn opposite(self) -> Self {
        if self == Self::Up { Self::Down } else { Self::Up }
    }
}

/// Keeps steps of 0.05 from adding up to 0.7500000000000001.
pub fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6
}

/// A dimension that is not listed is neutral.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Values(BTreeMap<Dimension, f64>);

impl Values {
    pub fn get(&self, dimension: Dimension) -> f64 {
        self.0.get(&dimension).copied().unwrap_or(NEUTRAL)
    }

    pub fn set(&mut self, dimension: Dimension, value: f64) {
        self.0.insert(dimension, rounded(value.clamp(0.0, 1.0)));
    }

    pub fn distance(&self, other: &Self, dimension: Dimension) -> f64 {
        rounded((self.get(dimension) - other.get(dimension)).abs())
    }

    /// The emotion matrix, or else the personality matrix, with each of its dimensions listed.
    pub fn matrix(&self, is_emotion: bool) -> Self {
        Self(
            Dimension::ALL
                .into_iter()
                .filter(|dimension| dimension.is_emotion() == is_emotion)
                .map(|dimension| (dimension, self.get(dimension)))
                .collect(),
        )
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Observation {
    pub facet: i64,
    pub direction: Direction,
}

/// What the profile was last made from.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Synthesised {
    pub served: Values,
    /// Drift is measured from these.
    pub approved: Values,
    pub facets_since: usize,
    /// Facets have come since the last pass looked.
    pub awaits_pass: bool,
    pub profile: Option<String>,
    pub version_tag: Option<String>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Soul {
    pub values: Values,
    /// The observations in each all point one way.
    pub buffers: BTreeMap<Dimension, Vec<Observation>>,
    pub synthesis: Synthesised,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Move {
    pub dimension: Dimension,
    pub old_value: f64,
    pub new_value: f64,
    pub facets: Vec<i64>,
}

impl Soul {
    /// An observation cancels an opposite one, or else waits until there are enough of its kind.
    pub fn observe(&mut self, dimension: Dimension, observation: Observation, settings: &SoulSettings) -> Option<Move> {
        let buffer = self.buffers.entry(dimension).or_default();
        if buffer.pop_if(|waiting| waiting.direction != observation.direction).is_some() {
            return None;
        }
        buffer.push(observation);
        if buffer.len() < settings.observe.confidence_threshold {
            return None;
        }
        let facets = buffer.drain(..).map(|observation| observation.facet).collect();
        let step =
            if dimension.is_emotion() { settings.observe.emotion_step } else { settings.observe.personality_step };
        let old_value = self.values.get(dimension);
        self.values.set(dimension, old_value + if observation.direction == Direction::Up { step } else { -step });
        Some(Move { dimension, old_value, new_value: self.values.get(dimension), facets })
            .filter(|moved| moved.new_value != old_value)
    }

    /// Takes a facet's observations out of the buffers, and gives the dimensions that had one.
    pub fn withdraw(&mut self, facet: i64) -> Vec<Dimension> {
        let had = |(dimension, buffer): (&Dimension, &mut Vec<Observation>)| {
            (buffer.extract_if(.., |waiting| waiting.facet == facet).count() > 0).then_some(*dimension)
        };
        self.buffers.iter_mut().filter_map(had).collect()
    }

    pub fn needs_approval(&self, dimension: Dimension, settings: &SoulSettings) -> bool {
        self.values.distance(&self.synthesis.approved, dimension) > settings.evolve.approval_drift_threshold
    }

    /// The values that may be served: one that waits for approval stays as it is served now. A history can pass the limit
    /// before there is any profile, and the first then goes as far as the limit.
    pub fn servable(&self, settings: &SoulSettings) -> Values {
        let (limit, mut servable) = (settings.evolve.approval_drift_threshold, Values::default());
        for dimension in Dimension::ALL {
            let approved = self.synthesis.approved.get(dimension);
            let value = match self.needs_approval(dimension, settings) && self.synthesis.profile.is_some() {
                true => self.synthesis.served.get(dimension),
                false => self.values.get(dimension).clamp(approved - limit, approved + limit),
            };
            servable.set(dimension, value);
        }
        servable
    }

    pub fn is_due(&self, settings: &SoulSettings) -> bool {
        let (servable, least) = (self.servable(settings), settings.synthesis.min_drift.max(f64::MIN_POSITIVE));
        self.synthesis.facets_since >= settings.synthesis.after_facets
            || Dimension::ALL.into_iter().any(|dimension| servable.distance(&self.synthesis.served, dimension) >= least)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn values_stay_in_bounds_and_move_one_step_for_each_full_lead(
            dimension in prop::sample::select(&Dimension::ALL[..]),
            ups in (0.1..0.9).prop_flat_map(|lean| prop::collection::vec(prop::bool::weighted(lean), 0..200)),
            threshold in 1usize..5,
        ) {
            let (mut soul, mut settings, mut lead) = (Soul::default(), SoulSettings::default(), 0i32);
            settings.observe.confidence_threshold = threshold;
            let step = if dimension.is_emotion() { 0.1 } else { 0.05 };
            for up in ups {
                let before = soul.values.get(dimension);
                soul.observe(dimension, Observation { facet: 0, direction: if up { Direction::Up } else { Direction::Down } }, &settings);
                lead += if up { 1 } else { -1 };
                let steps = if lead.unsigned_abs() as usize == threshold { std::mem::take(&mut lead).signum() } else { 0 };
                prop_assert!((soul.values.get(dimension) - (before + f64::from(steps) * step).clamp(0.0, 1.0)).abs() < 1e-9);
                prop_assert_eq!(soul.buffers[&dimension].len(), lead.unsigned_abs() as usize);

                soul.synthesis.served = soul.servable(&settings);
                prop_assert!((0.25..=0.75).contains(&soul.synthesis.served.get(dimension)));
            }
        }
    }
}
