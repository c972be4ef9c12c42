//! Compares the current profile with a proposal. It only ever suggests.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::matrix::{Dimension, rounded};
use super::settings::Arena;
use crate::domain::error::{Error, Result};
use crate::domain::trial::Tally;

/// A change as `evolve-proposals` gives it, or a whole profile.
#[derive(Debug, Clone, Deserialize, ToSchema)]
pub struct Candidate {
    /// Its key in the metrics. By default, its dimension.
    pub id: Option<String>,
    pub dimension: Option<Dimension>,
    pub new_value: Option<f64>,
    pub profile: Option<String>,
}

/// Time is in any one unit, and the others are from 0 to 1.
#[derive(Debug, Clone, Copy, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Metrics {
    pub completion_time: Option<f64>,
    pub test_pass_rate: Option<f64>,
    pub code_quality_score: Option<f64>,
    pub evidence_quality: Option<f64>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ArenaRun {
    pub task: String,
    pub candidate: String,
    /// Weighted scores from 0 to 1, where metrics were supplied.
    pub current_score: Option<f64>,
    pub candidate_score: Option<f64>,
    pub replay: Option<Tally>,
    pub candidate_wins: bool,
    pub reason: String,
}

impl ArenaRun {
    /// Only the metrics that both sides have count.
    pub fn by_metrics(task: &str, name: String, [current, candidate]: [&Metrics; 2], weights: &Arena) -> Result<Self> {
        let times = current.completion_time.zip(candidate.completion_time);
        // The quicker side gets 1, and the other its share of that speed.
        let speeds = times.map(|(first, second)| {
            if first == second { (1.0, 1.0) } else { (first.min(second) / first, first.min(second) / second) }
        });
        let pairs = [
            (weights.completion_time, speeds),
            (weights.test_pass_rate, current.test_pass_rate.zip(candidate.test_pass_rate)),
            (weights.code_quality_score, current.code_quality_score.zip(candidate.code_quality_score)),
            (weights.evidence_quality, current.evidence_quality.zip(candidate.evidence_quality)),
        ];
        let pairs: Vec<(f64, [f64; 2])> =
            pairs.into_iter().filter_map(|(weight, pair)| Some((weight, pair?.into()))).collect();
        let total: f64 = pairs.iter().map(|(weight, _)| weight).sum();
        let is_sound = times.is_none_or(|(first, second)| first.min(second) > 0.0)
            && pairs.iter().flat_map(|(_, pair)| pair).all(|value| (0.0..=1.0).contains(value));
        if total == 0.0 || !is_sound {
            return Err(Error::invalid(format!(
                "`current` and `{name}` need a metric in common; times are above 0, and the others from 0 to 1"
            )));
        }
        let [current, candidate] =
            [0, 1].map(|side| rounded(pairs.iter().map(|(weight, pair)| weight * pair[side]).sum::<f64>() / total));
        Ok(Self {
            task: task.into(),
            candidate: name,
            current_score: Some(current),
            candidate_score: Some(candidate),
            replay: None,
            candidate_wins: candidate > current && rounded(candidate - current) >= weights.min_gain,
            reason: format!("it scored {candidate:.3}, and the current profile {current:.3}"),
        })
    }

    pub fn by_replay(task: &str, name: String, tally: Tally, settings: &Arena) -> Self {
        let Tally { wins, losses, .. } = tally;
        Self {
            task: task.into(),
            candidate: name,
            current_score: None,
            candidate_score: None,
            replay: Some(tally),
            candidate_wins: wins >= losses + settings.min_replay_lead,
            reason: format!(
                "it did better on {wins} and worse on {losses} of {} observed conversations",
                tally.total()
            ),
        }
    }
}
