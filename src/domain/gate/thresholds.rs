//! The least scores for each release status.

use serde::Deserialize;

use super::ruling::ReleaseStatus;
use crate::domain::error::{Error, Result};

/// The `gate` section of the settings. A threshold that is left out keeps its default.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    pub certified: Scores,
    pub provisional: Scores,
}

/// Shares from 0 to 1, except `note`, which goes to 10.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scores {
    pub easy: Option<f64>,
    pub medium: Option<f64>,
    pub hard: Option<f64>,
    pub coverage: Option<f64>,
    pub note: Option<f64>,
    pub stability: Option<f64>,
}

const NAMES: [&str; 6] = ["easy", "medium", "hard", "coverage", "note", "stability"];
const CERTIFIED: [f64; 6] = [0.9, 0.8, 0.6, 0.7, 6.5, 0.8];
const PROVISIONAL: [f64; 6] = [0.7, 0.5, 0.0, 0.5, 0.0, 0.0];

impl Scores {
    fn each(&self) -> [Option<f64>; 6] {
        [self.easy, self.medium, self.hard, self.coverage, self.note, self.stability]
    }
}

impl Thresholds {
    pub fn validate(&self) -> Result<()> {
        for (name, value) in [self.certified, self.provisional].iter().flat_map(|set| NAMES.into_iter().zip(set.each()))
        {
            let most = if name == "note" { 10.0 } else { 1.0 };
            if value.is_some_and(|value| !(0.0..=most).contains(&value)) {
                return Err(Error::usage(format!("the gate's threshold for {name} must be from 0 to {most}")));
            }
        }
        Ok(())
    }

    /// Each score that falls short, with the best status that it still allows.
    pub fn shortfalls(&self, scores: &Scores) -> Vec<(ReleaseStatus, String)> {
        let shortfall = |(at, score): (usize, Option<f64>)| {
            let provisional =
                (ReleaseStatus::Blocked, "provisional", self.provisional.each()[at].unwrap_or(PROVISIONAL[at]));
            let certified =
                (ReleaseStatus::Provisional, "certified", self.certified.each()[at].unwrap_or(CERTIFIED[at]));
            let (name, score) = (NAMES[at], score?);
            let (status, wanted, least) = [provisional, certified].into_iter().find(|(.., least)| score < *least)?;
            let (scale, steps, unit) = if name == "note" { (1.0, 100.0, "") } else { (100.0, 10.0, "%") };
            let [score, least] = [score, least].map(|value| (value * scale * steps).round());
            // Rounding must not make a score read as the threshold that it missed.
            let [score, least] = [score.min(least - 1.0).max(0.0), least].map(|value| value / steps);
            Some((status, format!("{name} is {score}{unit}, and {wanted} needs {least}{unit}")))
        };
        scores.each().into_iter().enumerate().filter_map(shortfall).collect()
    }
}
