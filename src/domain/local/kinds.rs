//! The kinds of task that a user often has, and how well each explains an exchange.

use std::collections::HashMap;

use itertools::Itertools;

use super::exchange::Exchange;
use super::read::fading;
use crate::domain::atom::Terms;
use crate::domain::grouping::{Background, Point, Standing};
use crate::domain::vector::{add, blend, dot, unit};

/// A wrong cut makes a small group, and a term in fewer tasks is a particular of those.
const LEAST_TASKS_OF_KIND: usize = 4;
const LEAST_TASKS_WITH_TERM: usize = 3;
/// The share of any task's words that have nothing to do with its kind.
const STRAY_WORDS: f32 = 0.1;
/// What an exchange's words and its meaning weigh against the log-odds of an opening.
const WORDS_WEIGHT: f32 = 3.3;
const MEANING_WEIGHT: f32 = 3.0;
/// How near an exchange must be to a kind's centre to speak for it.
const NEAR: f32 = 0.2;

/// A guess at one task.
pub struct Task<'a> {
    /// Each with its meaning.
    pub exchanges: Vec<(&'a [f32], &'a Exchange)>,
    /// Otherwise it follows the task before it in the list.
    pub opens_conversation: bool,
}

#[derive(Default)]
pub struct Kinds {
    /// For each term and kind, the log of how much likelier the term is there than anywhere.
    terms: HashMap<String, Vec<f32>>,
    mean: Vec<f32>,
    /// The direction in which each kind lies from the mean.
    centres: Vec<Vec<f32>>,
    /// The share of the user's tasks that are of one of these kinds. It starts from zero.
    pub coverage: f32,
}

impl Kinds {
    pub fn of(tasks: &[Task<'_>]) -> Self {
        let mut kinds = grouped(tasks);
        kinds.retain(|kind| kind.len() >= LEAST_TASKS_OF_KIND.max(tasks.len() / 100));
        let all = tasks.iter().flat_map(|task| &task.exchanges).collect_vec();
        let mut mean = Vec::new();
        all.iter().for_each(|(meaning, _)| add(&mut mean, meaning, 1.0 / all.len() as f32));
        let in_all = all.iter().flat_map(|(_, exchange)| exchange.terms()).counts();
        let in_tasks = tasks.iter().flat_map(|task| task.exchanges.iter().flat_map(|said| said.1.terms()).unique());
        let recurring = in_tasks.counts().into_iter().filter(|(_, tasks)| *tasks >= LEAST_TASKS_WITH_TERM);
        let mut terms: HashMap<String, Vec<f32>> = recurring.map(|(term, _)| (term.clone(), Vec::new())).collect();
        let mut centres = Vec::new();
        for kind in &kinds {
            let own = kind.iter().flat_map(|&task| &tasks[task].exchanges).collect_vec();
            let in_kind = own.iter().flat_map(|(_, exchange)| exchange.terms()).counts();
            for (term, ratios) in &mut terms {
                let scaled = *in_kind.get(term).unwrap_or(&0) as f32 * all.len() as f32 / own.len() as f32;
                let ratio = (scaled + 1.0) / (in_all[term] as f32 + 1.0);
                ratios.push((STRAY_WORDS + (1.0 - STRAY_WORDS) * ratio).ln());
            }
            let meanings = own.iter().map(|(meaning, _)| (*meaning, 1.0));
            centres.push(blend(meanings.chain([(mean.as_slice(), -(own.len() as f32))])));
        }
        let coverage = kinds.iter().map(Vec::len).sum::<usize>() as f32 / (tasks.len() as f32 + 20.0);
        Self { terms, mean, centres, coverage }
    }

    pub fn count(&self) -> usize {
        self.centres.len()
    }

    /// The log-likelihood of an exchange under each kind, and last under any that is not known.
    pub fn fits(&self, meaning: &[f32], exchange: &Exchange) -> Vec<f32> {
        let direction = blend([(meaning, 1.0), (self.mean.as_slice(), -1.0)]);
        let mut fits = self.centres.iter().map(|centre| MEANING_WEIGHT * (dot(centre, &direction) - NEAR)).collect();
        // The words of one exchange are far from independent, and a reply wanders further than a request.
        let weight = WORDS_WEIGHT / (exchange.terms().count() as f32 + 1.0).sqrt();
        for (term, ratios) in exchange.terms().filter_map(|term| self.terms.get_key_value(term)) {
            add(&mut fits, ratios, if exchange.asked_terms.contains(term) { weight } else { weight / 2.0 });
        }
        fits.push(-self.coverage);
        fits
    }
}

fn grouped(tasks: &[Task<'_>]) -> Vec<Vec<usize>> {
    let summary = |task: &Task<'_>| {
        let (mut embedding, mut terms) = (Vec::new(), Terms::new());
        for (index, (meaning, exchange)) in task.exchanges.iter().enumerate() {
            add(&mut embedding, meaning, fading(index));
            for term in exchange.asked_terms.iter().chain(&exchange.reply_terms) {
                *terms.entry(term.clone()).or_default() += fading(index);
            }
        }
        (unit(embedding), terms)
    };
    let summaries = tasks.iter().map(summary).collect_vec();
    let points = summaries.iter().map(|(embedding, terms)| Point { embedding, request: &[], terms }).collect_vec();
    let background = Background::of(&points);
    let singles = points.chunks(1).map(|task| (background.profile(task), Standing::Loose)).collect_vec();
    let mut groups = background.kinds(&singles);
    groups.retain(|group| group.len() >= LEAST_TASKS_OF_KIND);
    groups.sort_by_key(Vec::len);
    let profile =
        |group: &Vec<usize>| background.profile(&group.iter().map(|&task| Point { ..points[task] }).collect_vec());
    let profiles = groups.iter().map(profile).collect_vec();
    for (index, own) in profiles.iter().enumerate() {
        let others = (0..groups.len()).filter(|&other| other != index && !groups[other].is_empty());
        let nearest =
            others.max_by(|&left, &right| own.similarity(&profiles[left]).total_cmp(&own.similarity(&profiles[right])));
        if let Some(nearest) = nearest.filter(|&nearest| is_sequel(&groups[index], &groups[nearest], tasks)) {
            let sequels = std::mem::take(&mut groups[index]);
            groups[nearest].extend(sequels);
        }
    }
    groups
}

/// What hardly ever opens a conversation, and mostly follows its nearest kind, is that kind's second half: find, then book.
fn is_sequel(group: &[usize], nearest: &[usize], tasks: &[Task<'_>]) -> bool {
    let later = group.iter().filter(|&&task| !tasks[task].opens_conversation);
    let following = later.clone().filter(|&task| nearest.contains(&(task - 1))).count();
    later.count() * 10 >= group.len() * 9 && following * 5 > group.len() * 3
}
