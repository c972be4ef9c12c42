//! Finds the turns at which a user starts a new task.
//!
//! What an opening looks like differs between users, and no labels are needed to learn it: the first real turn of
//! every conversation is one. That judgement is combined with signals that hold for any conversation, and with the
//! kinds of task that the user turns out to have.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::chain::{self, Link};
use super::exchange::Exchange;
use super::feedback::{corrections, is_feedback, objects};
use super::kinds::{Kinds, Task};
use crate::domain::routine::is_command;
use crate::domain::text::language::{LANGUAGE, cues, is_order};
use crate::domain::vector::{Meanings, add, blend, dot};

/// Rounds in which what has been found so far serves as the examples.
const SELF_TRAINING_ROUNDS: usize = 2;
/// What a switch costs in log-odds where the known kinds cover all of a user's work, and looks count least.
const RELUCTANCE: f32 = 5.5;
/// The ridge penalty, for examples that weigh 1 in all.
const PENALTY: f32 = 0.015;

/// What this user's openings look like.
pub struct Openings {
    mean: Vec<f32>,
    direction: Vec<f32>,
    /// For each term, the log of how much likelier it makes a turn an opening.
    terms: HashMap<String, f32>,
    kinds: Kinds,
}

/// An exchange with what is worked out once about it.
struct Turn<'a> {
    exchange: &'a Exchange,
    /// The meaning of the user's words, then that of the reply.
    features: Vec<f32>,
    topic: Vec<f32>,
    small_talk: bool,
    /// The user's terms that the conversation has not had before.
    new_terms: BTreeSet<&'a String>,
    /// The log-odds of an opening, from all but the learned part.
    signals: f32,
}

impl Openings {
    pub fn learn(conversations: &[Vec<Exchange>], meanings: &Meanings) -> Self {
        let conversations: Vec<Vec<Turn>> = conversations.iter().map(|exchanges| turns(exchanges, meanings)).collect();
        let refit = |known: &Self| Self::fit(&conversations, meanings, |turns| known.task_starts(turns));
        let mut openings = refit(&Self::fit(&conversations, meanings, |turns| first_task(turns).into_iter().collect()));
        openings.kinds = openings.kinds_in(&conversations);
        for _ in 0..SELF_TRAINING_ROUNDS {
            openings = Self { kinds: openings.kinds_in(&conversations), ..refit(&openings) };
        }
        openings
    }

    /// The indexes of the exchanges that open an atom. The first always does.
    pub fn starts(&self, exchanges: &[Exchange], meanings: &Meanings) -> Vec<usize> {
        let first = (!exchanges.is_empty()).then_some(0);
        first.into_iter().chain(self.switches(&turns(exchanges, meanings))).collect()
    }

    fn task_starts(&self, turns: &[Turn]) -> Vec<usize> {
        first_task(turns).into_iter().chain(self.switches(turns)).collect()
    }

    fn kinds_in(&self, conversations: &[Vec<Turn>]) -> Kinds {
        let tasks = conversations.iter().flat_map(|turns| {
            let bounds = self.task_starts(turns).into_iter().chain([turns.len()]).tuple_windows().enumerate();
            bounds.map(|(index, (start, end))| Task {
                exchanges: telling(&turns[start..end]),
                opens_conversation: index == 0,
            })
        });
        Kinds::of(&tasks.collect_vec())
    }

    fn switches(&self, turns: &[Turn]) -> Vec<usize> {
        let link = |turn: &Turn| {
            let look = dot(&turn.features, &self.direction) - dot(&self.mean, &self.direction);
            let telling =
                turn.new_terms.iter().filter_map(|term| self.terms.get(*term)).fold(0.0, |most, odds| odds.max(most));
            let fits = if turn.small_talk { Vec::new() } else { self.kinds.fits(&turn.topic, turn.exchange) };
            Link { odds: turn.signals + 4.0 * look + 1.2 * telling, fits }
        };
        let reluctance = RELUCTANCE * self.kinds.coverage * self.kinds.coverage;
        chain::switches(&turns.iter().map(link).collect_vec(), self.kinds.count(), reluctance)
    }

    fn fit(conversations: &[Vec<Turn>], meanings: &Meanings, opening_turns: impl Fn(&[Turn]) -> Vec<usize>) -> Self {
        let examples = &LANGUAGE.examples;
        let mut rows: Vec<(&[f32], bool)> = examples.opening.iter().map(|text| (meanings.of(text), true)).collect();
        rows.extend(examples.following.iter().map(|text| (meanings.of(text), false)));
        let mut counts: HashMap<&String, (f32, f32)> = HashMap::new();
        for turns in conversations {
            let openings = opening_turns(turns);
            for (index, turn) in turns.iter().enumerate() {
                let opens = openings.contains(&index);
                // Among many turns, the few openings that pass for follow-ups do no harm. Among few, they would.
                if !opens && turn.signals > 1.0 && conversations.len() < 100 {
                    continue;
                }
                rows.push((&turn.features, opens));
                for term in &turn.exchange.asked_terms {
                    let (in_openings, in_all) = counts.entry(term).or_default();
                    *in_openings += f32::from(opens);
                    *in_all += 1.0;
                }
            }
        }
        let share = rows.iter().filter(|(_, opens)| *opens).count() as f32 / rows.len() as f32;
        let lift = |(in_openings, in_all): (f32, f32)| ((in_openings + 2.0 * share) / (in_all + 2.0) / share).ln();
        let (mean, direction) = ridge(&rows, share);
        Self {
            mean,
            direction,
            kinds: Kinds::default(),
            terms: counts.into_iter().map(|(term, count)| (term.clone(), lift(count))).collect(),
        }
    }
}

/// The meanings and the words of the first turns that are about something.
fn telling<'a>(turns: &'a [Turn<'a>]) -> Vec<(&'a [f32], &'a Exchange)> {
    turns.iter().filter(|turn| !turn.small_talk).take(8).map(|turn| (turn.topic.as_slice(), turn.exchange)).collect()
}

fn first_task(turns: &[Turn]) -> Option<usize> {
    turns.iter().position(|turn| !turn.small_talk)
}

fn turns<'a>(exchanges: &'a [Exchange], meanings: &Meanings) -> Vec<Turn<'a>> {
    let mut seen = BTreeSet::new();
    let turn = |exchange: &'a Exchange| {
        let (asked, reply) = (meanings.of(&exchange.asked), exchange.reply_meaning(meanings));
        let new_terms = exchange.asked_terms.iter().filter(|term| !seen.contains(term)).collect();
        seen.extend(exchange.asked_terms.iter().chain(&exchange.reply_terms));
        let topic = blend([(asked, 1.0), (&reply, 1.0)]);
        let (features, small_talk) = ([asked, &reply].concat(), exchange.is_small_talk(meanings));
        Turn { exchange, features, topic, small_talk, new_terms, signals: f32::NEG_INFINITY }
    };
    let mut turns: Vec<Turn> = exchanges.iter().map(turn).collect();
    let first = first_task(&turns).unwrap_or(turns.len());
    for index in first + 1..turns.len() {
        turns[index].signals = signals(&turns, index, index == first + 1);
    }
    turns
}

/// Signals that need no knowledge of the user. `docs/quality.md` says how their weights were chosen.
fn signals(turns: &[Turn], index: usize, follows_opening: bool) -> f32 {
    let Turn { exchange, new_terms, small_talk, .. } = &turns[index];
    let marks_new_subject = cues().new_subject.marks(&exchange.own);
    let words_of_praise = usize::from(cues().acceptance.marks(&exchange.own));
    let is_stray_word =
        exchange.ending.is_empty() && !exchange.uses_tools && exchange.asked_terms.len() < 2 + words_of_praise;
    // Praise, blame and corrections belong to the task that they are about.
    if *small_talk || is_stray_word || is_feedback(&exchange.own) && !marks_new_subject {
        return f32::NEG_INFINITY;
    }
    let fading = [1.0, 0.6, 0.36];
    let before = blend(turns[..index].iter().rev().map(|turn| turn.topic.as_slice()).zip(fading));
    let after = blend(turns[index..].iter().take(2).map(|turn| turn.topic.as_slice()).zip(fading));
    let is_taken_up = |term: &&&String| {
        let later = turns[index + 1..].iter().take(2).any(|turn| turn.exchange.asked_terms.contains(**term));
        later || turns[index..].iter().take(3).any(|turn| turn.exchange.reply_terms.contains(**term))
    };
    let is_last = index + 1 == turns.len();
    let is_request = cues().request.marks(&exchange.own) || is_order(cues().preamble.strip(&exchange.own));
    let previous = turns[index - 1].exchange;
    let is_unprompted = is_request && !previous.awaits_answer() && !cues().go_ahead.marks(&exchange.own);
    // In work with tools, a task is often a single exchange.
    let is_fresh_order = is_request
        && previous.uses_tools
        && exchange.uses_tools
        && !previous.awaits_answer()
        && exchange.asked_terms.len() > 2
        && exchange.asked_terms.is_disjoint(&previous.asked_terms)
        && !cues().reference.marks(&exchange.own);
    let weighted = [
        (-3.5, dot(&before, &after)),
        (3.0, new_terms.len() as f32 / (exchange.asked_terms.len() + 1) as f32),
        (0.7, new_terms.iter().filter(is_taken_up).count().min(2) as f32 / 2.0),
        (0.6, is_request.into()),
        (1.0, is_unprompted.into()),
        (1.5, marks_new_subject.into()),
        (-2.0, previous.awaits_answer().into()),
        (2.0, is_fresh_order.into()),
        (8.0, turns_to_other_work(turns, index).into()),
        (-1.0, (is_last && !is_request).into()),
        (-2.0, (is_last && !is_request && cues().acceptance.marks(&exchange.own)).into()),
        // A full request may use a pronoun for something that it names itself.
        (if is_request { -0.7 } else { -1.5 }, cues().reference.marks(&exchange.own).into()),
        (-2.0, (follows_opening && !is_fresh_order).into()),
    ];
    weighted.iter().map(|(weight, value)| weight * value).sum::<f32>() + 0.25
}

/// Whether the assistant, having finished one thing, does several things that it has not just done.
fn turns_to_other_work(turns: &[Turn], index: usize) -> bool {
    let (exchange, previous) = (turns[index].exchange, turns[index - 1].exchange);
    let recent = || turns[..index].iter().rev().take(3).map(|turn| turn.exchange);
    let fresh = exchange.deeds.iter().filter(|deed| recent().all(|earlier| !earlier.deeds.contains(*deed)));
    // Other files are changed within any one task, so only commands count.
    let commands = fresh.clone().filter(|deed| is_command(deed)).count();
    let is_other = commands > 1 && fresh.count() * 2 > exchange.deeds.len();
    let said = &exchange.own;
    let goes_on = cues().go_ahead.marks(said) || cues().go_ahead.marks(cues().preamble.strip(said));
    is_other
        && recent().any(|earlier| !earlier.deeds.is_empty())
        && !previous.awaits_answer()
        && !previous.ending.is_empty()
        && !goes_on
        && !objects(said)
        && corrections(said, true).next().is_none()
}

/// Ridge regression onto ±1 with both classes weighing the same, solved by conjugate gradients.
fn ridge(rows: &[(&[f32], bool)], share: f32) -> (Vec<f32>, Vec<f32>) {
    let weight = |opens: bool| 0.5 / rows.len() as f32 / if opens { share } else { 1.0 - share };
    let mut mean = Vec::new();
    rows.iter().for_each(|(row, opens)| add(&mut mean, row, weight(*opens)));
    let weighted_sum = |factor: &dyn Fn(&[f32], bool) -> f32| {
        let mut sum = vec![0.0; mean.len()];
        rows.iter().for_each(|(row, opens)| add(&mut sum, row, weight(*opens) * factor(row, *opens)));
        sum
    };
    let mut residual = weighted_sum(&|_, opens| if opens { 1.0 } else { -1.0 });
    let (mut direction, mut search) = (vec![0.0; mean.len()], residual.clone());
    for _ in 0..12 {
        let error = dot(&residual, &residual);
        if error < 1e-10 {
            break;
        }
        let centre = dot(&mean, &search);
        let mut image = weighted_sum(&|row, _| dot(row, &search) - centre);
        add(&mut image, &search, PENALTY);
        let step = error / dot(&search, &image);
        add(&mut direction, &search, step);
        add(&mut residual, &image, -step);
        let mut next = residual.clone();
        add(&mut next, &search, dot(&residual, &residual) / error);
        search = next;
    }
    (mean, direction)
}
