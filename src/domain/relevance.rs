//! How well a skill fits a request.

use std::collections::{BTreeSet, HashMap};

use uuid::Uuid;

use super::atom::Terms;
use super::ids::fingerprint;
use super::redact::redact;
use super::text::own_words::without_injected;
use super::text::words::terms;
use super::text::{brief, head};
use super::vector::{add, blend};

pub const MOST_SKILLS: usize = 3;
const KEYWORDS_KEPT: usize = 300;
const KEYWORD_SHARE: f32 = 0.3;
const FAMILIAR_SHARE: f32 = 0.2;
/// A runner-up is recalled only when it fits nearly as well as the best.
const RUNNER_UP_MARGIN: f32 = 0.12;

/// A request as it is compared and embedded: without secrets or injected text, and no longer than it needs to be.
pub fn request_text(message: &str) -> String {
    brief(&redact(&without_injected(head(message, 20_000))), 1000)
}

/// The same for a message that is recalled for and for that message as it is later stored.
pub fn request_digest(message: &str) -> Uuid {
    fingerprint(request_text(message).as_bytes())
}

/// One of the atoms that a skill was learned from.
pub struct Example<'a> {
    pub request: &'a str,
    pub request_embedding: &'a [f32],
    pub embedding: &'a [f32],
    pub terms: &'a Terms,
}

/// What a request is compared with.
pub struct Target {
    pub embedding: Vec<f32>,
    /// Each term with the share of examples that have it.
    pub keywords: Terms,
}

impl Target {
    pub fn of(examples: &[Example<'_>]) -> Self {
        let mut embedding = Vec::new();
        add(&mut embedding, &blend(examples.iter().map(|example| (example.request_embedding, 1.0))), 0.5);
        add(&mut embedding, &blend(examples.iter().map(|example| (example.embedding, 1.0))), 0.5);
        let each = 1.0 / (examples.len() + 1) as f32;
        let mut keywords = Terms::new();
        for example in examples {
            let asked = terms(example.request);
            for term in example.terms.keys() {
                *keywords.entry(term.clone()).or_default() += each * if asked.contains(term) { 1.0 } else { 0.4 };
            }
        }
        let mut keywords: Vec<_> = keywords.into_iter().collect();
        keywords.sort_by(|left, right| right.1.total_cmp(&left.1));
        Self { embedding, keywords: keywords.into_iter().take(KEYWORDS_KEPT).collect() }
    }
}

/// A skill's match with one request.
pub struct Match<'a> {
    /// Missing when there is no embedding to compare.
    pub meaning: Option<f32>,
    /// The request's terms among the skill's keywords.
    pub keywords: &'a Terms,
    pub examples: usize,
}

/// The indexes of the skills that fit, best first, each with its fit. A request that none fits gives none.
pub fn best(request: &BTreeSet<String>, matches: &[Match<'_>]) -> Vec<(usize, f32)> {
    let mut totals: HashMap<&String, f32> = HashMap::new();
    for (term, share) in matches.iter().flat_map(|found| found.keywords) {
        *totals.entry(term).or_default() += share;
    }
    let fit = |found: &Match<'_>| {
        // A term counts for how usual it is in this skill, and for how much of its use is this skill's.
        let pointing: f32 = found.keywords.iter().map(|(term, share)| share / totals[term].sqrt()).sum();
        let words = pointing / (request.len() as f32 + 1.0).sqrt();
        // One telling word in a request that is otherwise about something else is no match.
        let familiar = found.keywords.len() as f32 / request.len().max(1) as f32;
        // Many examples cover more ground by chance, so they have to fit better.
        let needed = 0.5 + 0.25 * found.examples as f32 / (found.examples as f32 + 10.0);
        let fit = found.meaning.unwrap_or(words) + KEYWORD_SHARE * words + FAMILIAR_SHARE * familiar;
        (fit >= needed).then_some(fit)
    };
    let mut fitting: Vec<_> =
        matches.iter().enumerate().filter_map(|(index, found)| Some((index, fit(found)?))).collect();
    fitting.sort_by(|left, right| right.1.total_cmp(&left.1));
    let least = fitting.first().map_or(0.0, |(_, best)| best - RUNNER_UP_MARGIN);
    fitting.into_iter().take(MOST_SKILLS).filter(|(_, fit)| *fit >= least).collect()
}
