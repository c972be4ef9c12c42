//! Decides a candidate's trial, from replay on held-out atoms and from the canary.
//!
//! The test on replay bets on the candidate in each comparison. If neither version is better, the expected wealth never
//! grows, so by Ville's inequality it reaches 1/α with probability at most α, however often it is looked at.

use serde::{Deserialize, Serialize};

use super::canary::Canary;

pub const TRIAL_DAYS: i32 = 14;
/// The most comparisons that a later draft gets, and a first one.
pub const REPLAY_BUDGET: usize = 24;
pub const FIRST_REPLAY_BUDGET: usize = 5;
/// Replay and the canary each get half of the 5% of the time that an equal candidate may be promoted.
pub(super) const GAIN_LEVEL: f64 = 0.025;
/// Turning down an equal candidate costs little, so harm needs less proof.
const HARM_LEVEL: f64 = 0.1;

/// A skill with fewer conversations than this needs them all for its draft.
const CONVERSATIONS_KEPT: usize = 6;

/// Whether a conversation is held out of a draft. `draw` is a stable hash of the conversation.
pub fn is_held_out(draw: u128, conversations: usize) -> bool {
    conversations > CONVERSATIONS_KEPT && draw.is_multiple_of(4)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, sqlx::Type, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Verdict {
    Promoted,
    Rejected,
    /// Nothing was shown either way.
    Discarded,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Winner {
    Candidate,
    Base,
    Neither,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Tally {
    pub wins: usize,
    pub losses: usize,
    pub ties: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finding {
    Gain,
    Harm,
    Undecided,
}

impl Finding {
    /// Each wealth comes multiplied by its level, so that 1 is proof.
    pub(super) fn from_wealth(gain: f64, harm: f64) -> Self {
        match (gain >= 1.0, harm >= 1.0) {
            (true, _) => Self::Gain,
            (_, true) => Self::Harm,
            _ => Self::Undecided,
        }
    }
}

/// All that is known about a candidate.
#[derive(Debug, Clone, Copy)]
pub struct Standing {
    pub replay: Tally,
    pub canary: Canary,
    /// There is no main to compare it with.
    pub is_first: bool,
    /// The trial has had its days.
    pub is_over: bool,
    /// A conversation has recalled the skill within the length of a trial.
    pub in_use: bool,
}

impl Standing {
    /// The verdict and its reason, once there is one.
    pub fn verdict(&self) -> Option<(Verdict, String)> {
        let Self { replay, canary, .. } = self;
        Some(match (replay.finding(), canary.finding()) {
            (_, Finding::Harm) => (Verdict::Rejected, canary.to_string()),
            (Finding::Harm, _) => (Verdict::Rejected, replay.to_string()),
            _ if self.is_first => (Verdict::Promoted, format!("it passed the checks, and {replay}")),
            (_, Finding::Gain) => (Verdict::Promoted, canary.to_string()),
            // While conversations use the skill, the canary gets its time to show harm.
            (Finding::Gain, _) if self.is_over || !self.in_use => (Verdict::Promoted, replay.to_string()),
            _ if self.is_over => {
                (Verdict::Discarded, format!("{TRIAL_DAYS} days showed no clear gain; {replay}, and {canary}"))
            }
            _ => return None,
        })
    }
}

impl Tally {
    pub fn count(&mut self, winner: Winner) {
        match winner {
            Winner::Candidate => self.wins += 1,
            Winner::Base => self.losses += 1,
            Winner::Neither => self.ties += 1,
        }
    }

    pub fn total(&self) -> usize {
        self.wins + self.losses + self.ties
    }

    pub fn finding(&self) -> Finding {
        Finding::from_wealth(wealth(self.wins, self.losses) * GAIN_LEVEL, wealth(self.losses, self.wins) * HARM_LEVEL)
    }

    /// Whether another comparison could change what happens. A first draft only has to be no worse than nothing.
    pub fn wants_more(&self, is_first: bool) -> bool {
        let left = if is_first { FIRST_REPLAY_BUDGET } else { REPLAY_BUDGET }.saturating_sub(self.total());
        let harm_is_possible = Self { losses: self.losses + left, ..*self }.finding() == Finding::Harm;
        left > 0 && self.finding() == Finding::Undecided && (!is_first || harm_is_possible)
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { wins, losses, .. } = self;
        match self.total() {
            0 => write!(formatter, "there was no held-out task to replay"),
            total => write!(formatter, "it did better on {wins} and worse on {losses} of {total} held-out tasks"),
        }
    }
}

/// The average over three bettors, who expect to win 70%, 85% and 95% of the comparisons that are no tie.
fn wealth(wins: usize, losses: usize) -> f64 {
    let bettor = |chance: f64| (2.0 * chance).powi(wins as i32) * (2.0 * (1.0 - chance)).powi(losses as i32);
    [0.7, 0.85, 0.95].map(bettor).iter().sum::<f64>() / 3.0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The exact chance of a gain, over every way that a replay can go.
    fn chance_of_gain(win: f64) -> f64 {
        let mut open = vec![(Tally::default(), 1.0)];
        let mut gain = 0.0;
        while !open.is_empty() {
            let mut next = std::collections::BTreeMap::new();
            for (tally, chance) in open {
                gain += if tally.finding() == Finding::Gain { chance } else { 0.0 };
                if tally.wants_more(false) {
                    *next.entry((tally.wins + 1, tally.losses)).or_insert(0.0) += chance * win;
                    *next.entry((tally.wins, tally.losses + 1)).or_insert(0.0) += chance * (1.0 - win);
                }
            }
            open = next.into_iter().map(|((wins, losses), chance)| (Tally { wins, losses, ties: 0 }, chance)).collect();
        }
        gain
    }

    #[test]
    fn an_equal_candidate_rarely_shows_a_gain_and_a_better_one_does() {
        assert!(chance_of_gain(0.5) <= GAIN_LEVEL);
        assert!(chance_of_gain(0.9) > 0.9);
    }

    #[test]
    fn a_first_draft_is_replayed_only_while_it_loses() {
        assert!(!Tally { wins: 1, losses: 0, ties: 0 }.wants_more(true));
        assert!(Tally { wins: 0, losses: 4, ties: 0 }.wants_more(true));
        assert_eq!(Tally { wins: 0, losses: 5, ties: 0 }.finding(), Finding::Harm);
    }
}
