//! The live part of a trial: half of the conversations get the candidate, and their scores are compared.
//!
//! A conversation's side is a fair coin. So if the versions are equally good, its score says nothing about its side,
//! and any bet on the side made from the score is fair. For each score x, with m the mean of the earlier ones:
//!
//! ```text
//! wealth *= 1 + side * tanh(STAKE * (x - m))      side = +1 for the candidate, -1 for main
//! ```
//!
//! By Ville's inequality such wealth ever reaches 1/α with probability at most α. That holds however often it is
//! looked at, and however the scores are distributed.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ids::{SkillId, fingerprint};
use super::trial::{Finding, GAIN_LEVEL};

/// The best stake for a difference d between scores with variance v is d / 2v. This is d = 1.3 and v = 4.
const STAKE: f64 = 0.16;
/// Live scores keep coming, so harm can be held to a stricter level than in replay.
const HARM_LEVEL: f64 = 0.05;

/// Stable for one trial, and drawn anew for the next.
pub fn gets_candidate(skill: SkillId, candidate: i32, conversation_id: &str) -> bool {
    fingerprint(format!("{skill} {candidate} {conversation_id}").as_bytes()).as_u128().is_multiple_of(2)
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Side {
    pub scores: u32,
    pub mean: f64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Canary {
    pub candidate: Side,
    pub main: Side,
    /// The logs of the wealth from betting on a gain, and on harm. Each stops once it has proved its case.
    pub log_gain: f64,
    pub log_harm: f64,
}

impl Canary {
    pub fn count(&mut self, had_candidate: bool, score: i16) {
        let score = f64::from(score);
        let (candidate, main) = (self.candidate, self.main);
        // One middling score stands in until there are real ones.
        let earlier = (6.5 + candidate.mean * f64::from(candidate.scores) + main.mean * f64::from(main.scores))
            / f64::from(1 + candidate.scores + main.scores);
        if self.finding() == Finding::Undecided {
            let bet = (STAKE * (score - earlier)).tanh() * if had_candidate { 1.0 } else { -1.0 };
            self.log_gain += bet.ln_1p();
            self.log_harm += (-bet).ln_1p();
        }
        let side = if had_candidate { &mut self.candidate } else { &mut self.main };
        side.scores += 1;
        side.mean += (score - side.mean) / f64::from(side.scores);
    }

    pub fn finding(&self) -> Finding {
        Finding::from_wealth(self.log_gain.exp() * GAIN_LEVEL, self.log_harm.exp() * HARM_LEVEL)
    }
}

impl std::fmt::Display for Canary {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { candidate, main, .. } = self;
        if candidate.scores == 0 || main.scores == 0 {
            return write!(formatter, "too few live conversations were scored to compare");
        }
        write!(
            formatter,
            "it scored {:.1} in {} live conversations, against {:.1} in {} for the version before",
            candidate.mean, candidate.scores, main.mean, main.scores
        )
    }
}
