//! The soul's limits, steps and thresholds.

use serde::{Deserialize, Serialize};

use crate::domain::error::{Error, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SoulSettings {
    pub observe: Observe,
    pub synthesis: Synthesis,
    pub evolve: Evolve,
    pub arena: Arena,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Observe {
    /// In any 24 hours.
    pub max_facets_per_day: usize,
    /// How many observations in one direction move a value.
    pub confidence_threshold: usize,
    /// The least confidence of a supplied entry.
    pub min_confidence: f64,
    pub personality_step: f64,
    pub emotion_step: f64,
    /// The most facets that one look at a history takes, and how many of its latest conversations it looks at.
    pub max_history_facets: usize,
    pub max_history_conversations: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Synthesis {
    /// The profile is made again when a value has moved this far, or after this many facets.
    pub min_drift: f64,
    pub after_facets: usize,
    pub facets_read: u16,
    /// How far from 0.5 a value has to be for the profile to word it mildly, and strongly.
    pub mild_lean: f64,
    pub strong_lean: f64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Evolve {
    pub max_passes_per_day: u32,
    pub approval_drift_threshold: f64,
    pub recipe_observations: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Arena {
    /// The weight of each metric.
    pub completion_time: f64,
    pub test_pass_rate: f64,
    pub code_quality_score: f64,
    pub evidence_quality: f64,
    /// How much better a proposal has to score to be suggested.
    pub min_gain: f64,
    pub replay_conversations: u16,
    /// How many more comparisons than it loses a proposal has to win in replay.
    pub min_replay_lead: usize,
}

impl Default for Observe {
    fn default() -> Self {
        Self {
            max_facets_per_day: 3,
            confidence_threshold: 3,
            min_confidence: 0.3,
            personality_step: 0.05,
            emotion_step: 0.1,
            max_history_facets: 50,
            max_history_conversations: 1000,
        }
    }
}

impl Default for Synthesis {
    fn default() -> Self {
        Self { min_drift: 0.1, after_facets: 30, facets_read: 50, mild_lean: 0.1, strong_lean: 0.25 }
    }
}

impl Default for Evolve {
    fn default() -> Self {
        Self { max_passes_per_day: 1, approval_drift_threshold: 0.25, recipe_observations: 3 }
    }
}

impl Default for Arena {
    fn default() -> Self {
        Self {
            completion_time: 0.15,
            test_pass_rate: 0.4,
            code_quality_score: 0.25,
            evidence_quality: 0.2,
            min_gain: 0.02,
            replay_conversations: 6,
            min_replay_lead: 3,
        }
    }
}

impl SoulSettings {
    pub fn check(&self) -> Result<()> {
        let Self { observe, synthesis, evolve, arena } = self;
        let shares = [
            observe.min_confidence,
            observe.personality_step,
            observe.emotion_step,
            synthesis.min_drift,
            synthesis.mild_lean,
            synthesis.strong_lean,
            evolve.approval_drift_threshold,
            arena.completion_time,
            arena.test_pass_rate,
            arena.code_quality_score,
            arena.evidence_quality,
            arena.min_gain,
        ];
        let counts =
            [observe.confidence_threshold, synthesis.after_facets, evolve.recipe_observations, arena.min_replay_lead];
        let is_sound = shares.iter().all(|share| (0.0..=1.0).contains(share)) && !counts.contains(&0);
        is_sound.ok_or_else(|| {
            Error::usage("under `soul`, steps, drifts and weights are from 0 to 1, and counts at least 1")
        })
    }
}
