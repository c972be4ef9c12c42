//! The kinds of task that a user often has, as evidence for where one task ends and the next begins.

use itertools::Itertools;

use super::exchange::Exchange;
use super::read::fading;
use crate::domain::atom::Terms;
use crate::domain::grouping::{Background, Point, Profile, Standing};
use crate::domain::vector::{add, blend};

/// Some exchanges, each with its meaning.
pub type Stretch<'a> = Vec<(&'a [f32], &'a Exchange)>;

pub struct Kinds {
    background: Background,
    profiles: Vec<Profile>,
}

struct Summary {
    embedding: Vec<f32>,
    terms: Terms,
}

impl Summary {
    fn of(stretch: &Stretch<'_>) -> Self {
        let mut terms = Terms::new();
        for (index, (_, exchange)) in stretch.iter().enumerate() {
            for term in exchange.asked_terms.iter().chain(&exchange.reply_terms) {
                *terms.entry(term.clone()).or_default() += fading(index);
            }
        }
        Self {
            embedding: blend(stretch.iter().enumerate().map(|(index, (meaning, _))| (*meaning, fading(index)))),
            terms,
        }
    }

    fn point(&self) -> Point<'_> {
        Point { embedding: &self.embedding, request: &[], terms: &self.terms }
    }
}

impl Kinds {
    /// Groups a first guess at the user's tasks. A wrong cut makes a small group, so only the large ones count.
    pub fn of(tasks: &[Stretch<'_>]) -> Self {
        let summaries = tasks.iter().map(Summary::of).collect_vec();
        let background = Background::of(&summaries.iter().map(Summary::point).collect_vec());
        let singles = summaries.iter().map(|task| (background.profile(&[task.point()]), Standing::Loose)).collect_vec();
        let large = background.kinds(&singles).into_iter().filter(|kind| kind.len() >= 4.max(tasks.len() / 100));
        let profiles = large
            .map(|kind| background.profile(&kind.iter().map(|&task| summaries[task].point()).collect_vec()))
            .collect();
        Self { background, profiles }
    }

    /// For each turn, the log-odds of a new task from how much better two kinds explain its sides than one does.
    pub fn shifts(&self, turns: &[Stretch<'_>]) -> Vec<f32> {
        let fits = turns.iter().map(|turn| self.fits(turn)).collect_vec();
        let shift = |turn: usize| {
            let (before, after) =
                (faded_mean(fits[..turn].iter().rev().take(3)), faded_mean(fits[turn..].iter().take(2)));
            let together = before.iter().zip(&after).map(|(before, after)| before + after).collect_vec();
            let gain = best(&before) + best(&after) - best(&together);
            // A task that is like none of the known kinds gets no say from them.
            let known = ((best(&before).min(best(&after)) - 0.15) / 0.1).clamp(0.0, 1.0);
            known * (25.0 * gain.min(0.12) - 1.0)
        };
        (0..turns.len()).map(shift).collect()
    }

    pub fn are_same(&self, first: &Stretch<'_>, second: &Stretch<'_>) -> bool {
        let kind = |stretch| {
            let own = self.background.profile(&[Summary::of(stretch).point()]);
            let fitting = self.background.fitting(&own, self.profiles.iter());
            fitting.max_by(|left, right| left.1.total_cmp(&right.1)).map(|(kind, _)| kind)
        };
        kind(first).is_some_and(|first| Some(first) == kind(second))
    }

    /// Empty for small talk.
    fn fits(&self, stretch: &Stretch<'_>) -> Vec<f32> {
        let own = self.background.profile(&[Summary::of(stretch).point()]);
        self.profiles.iter().filter(|_| !stretch.is_empty()).map(|kind| own.similarity(kind)).collect()
    }
}

fn faded_mean<'a>(fits: impl Iterator<Item = &'a Vec<f32>>) -> Vec<f32> {
    let weighted = fits.filter(|fits| !fits.is_empty()).zip([1.0, 0.6, 0.36]).collect_vec();
    let total: f32 = weighted.iter().map(|(_, weight)| weight).sum();
    let mut mean = Vec::new();
    weighted.into_iter().for_each(|(fits, weight)| add(&mut mean, fits, weight / total));
    mean
}

fn best(fits: &[f32]) -> f32 {
    fits.iter().copied().fold(0.0, f32::max)
}
