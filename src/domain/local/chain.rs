//! Takes a conversation for a hidden Markov chain of tasks, and finds the likeliest one.
//!
//! Each turn is judged with all the others. So a question that many kinds of task have, such as one for a phone
//! number, stays with its task, and a short return to an earlier task is noticed.

use itertools::Itertools;

use crate::domain::vector::add;

/// The log-odds that a turn needs to start another task of the known kind that is under way.
const SAME_KIND_AGAIN: f32 = 5.0;
/// No turn's looks alone are surer than this.
const SUREST: f32 = 8.0;

pub struct Link {
    /// The log-odds that the turn opens a task, from its looks.
    pub odds: f32,
    /// Its log-likelihood under each kind, and last under any that is not known. Empty for small talk.
    pub fits: Vec<f32>,
}

/// The turns that start a new task, by the Viterbi algorithm. Each switch costs `reluctance`.
pub fn switches(turns: &[Link], known_kinds: usize, reluctance: f32) -> Vec<usize> {
    let mut totals = vec![0.0_f32; known_kinds + 1];
    let mut origins: Vec<Vec<Option<usize>>> = Vec::new();
    for (index, turn) in turns.iter().enumerate() {
        let odds = turn.odds.min(SUREST);
        // Two switches in a row happen, but take more than a hint.
        let is_outdone = odds < 2.5 && turns[index.saturating_sub(1)..].iter().take(3).any(|other| other.odds > odds);
        let ranked = (0..totals.len()).sorted_by(|&left, &right| totals[right].total_cmp(&totals[left])).collect_vec();
        let arrive = |kind: usize| {
            let other = ranked.iter().find(|&&other| other != kind).map(|&other| (other, reluctance));
            let again = (!is_outdone).then_some((kind, if kind == known_kinds { reluctance } else { SAME_KIND_AGAIN }));
            let ways = other.into_iter().chain(again).map(|(from, cost)| (totals[from] + odds - cost, Some(from)));
            ways.fold((totals[kind], None), |best, way| if way.0 > best.0 { way } else { best })
        };
        let (arrived, from) = (0..totals.len()).map(arrive).unzip();
        totals = arrived;
        origins.push(from);
        add(&mut totals, &turn.fits, 1.0);
    }
    let mut kind = totals.iter().position_max_by(|left, right| left.total_cmp(right)).unwrap_or(0);
    let mut switches = Vec::new();
    for (index, origins) in origins.iter().enumerate().rev() {
        if let Some(from) = origins[kind] {
            switches.push(index);
            kind = from;
        }
    }
    switches.reverse();
    switches
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPENING: f32 = f32::NEG_INFINITY;

    fn chain<const KINDS: usize>(turns: &[(f32, [f32; KINDS])], reluctance: f32) -> Vec<usize> {
        let turns = turns.iter().map(|(odds, fits)| Link { odds: *odds, fits: fits.to_vec() }).collect_vec();
        switches(&turns, KINDS - 1, reluctance)
    }

    #[test]
    fn with_no_known_kind_the_looks_decide() {
        assert_eq!(chain(&[OPENING, -1.0, 0.5, 1.0, -2.0, 3.0, 4.0].map(|odds| (odds, [0.0])), 0.0), [3, 5, 6]);
    }

    #[test]
    fn a_shared_question_stays_with_its_task_and_a_short_return_is_noticed() {
        let (first, second, either) = ([6.0, -6.0, -1.0], [-6.0, 6.0, -1.0], [1.0, 1.5, -1.0]);
        let turns = [(OPENING, first), (2.0, either), (-3.0, first), (1.0, second), (-4.0, second), (-2.0, first)];
        assert_eq!(chain(&turns, 4.0), [3, 5]);
    }
}
