//! Normalized gain, and how sure it is.
//!
//! (candidate − vanilla) / (1 − vanilla) is one minus the ratio of two failure rates on the same cases. So its interval
//! is Bonett and Price's for a ratio of paired proportions: a Wilson interval for each, with the critical value scaled
//! by how they vary together. Unlike a bootstrap, it stays wide when a few cases all agree.

use serde::Serialize;
use utoipa::ToSchema;

const Z_95: f64 = 1.959_964;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct Gain {
    pub value: f64,
    /// The ends of a 95% interval.
    pub low: f64,
    pub high: f64,
    /// The cases that both arms decided.
    pub cases: usize,
}

/// From whether each case passed with the skill, and without. Undefined when vanilla fails none.
pub fn gain(pairs: &[(bool, bool)]) -> Option<Gain> {
    let count =
        |holds: fn(bool, bool) -> bool| pairs.iter().filter(|&&(with, without)| holds(with, without)).count() as f64;
    let (with, without) = (count(|with, _| !with), count(|_, without| !without));
    if without == 0.0 {
        return None;
    }
    let (either, discordant) = (count(|with, without| !with || !without), count(|with, without| with != without));
    let spread = |failures: f64| ((1.0 - (failures + 1.0) / (either + 2.0)) / (failures + 1.0)).sqrt();
    let joint_spread = ((discordant + 2.0) / ((with + 1.0) * (without + 1.0))).sqrt();
    let z = Z_95 * joint_spread / (spread(with) + spread(without));
    // The two intervals share a denominator, which cancels.
    let wilson = |failures: f64, side: f64| {
        (2.0 * failures + z * z + side * z * (z * z + 4.0 * failures * (1.0 - failures / either)).sqrt()).max(0.0)
    };
    Some(Gain {
        value: 1.0 - with / without,
        low: 1.0 - wilson(with, 1.0) / wilson(without, -1.0),
        high: if with == 0.0 { 1.0 } else { 1.0 - wilson(with, -1.0) / wilson(without, 1.0) },
        cases: pairs.len(),
    })
}
