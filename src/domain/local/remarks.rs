//! Finds the things that were said again and again in other words, and the best wording for each.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::ordering::{Recurring, Sighting};
use crate::domain::clustering::groups_above;
use crate::domain::text::words::{overlap, terms};
use crate::domain::vector::Meanings;

const SAME_REMARK: f32 = 0.53;

/// Part meaning and part wording, since embeddings confuse two questions of one form.
pub fn likeness(meaning: f32, left: &BTreeSet<String>, right: &BTreeSet<String>) -> f32 {
    0.7 * meaning + 0.3 * overlap(left, right)
}

/// Groups of sightings that say the same, commonest first.
pub fn paraphrases<'a>(sightings: &[Sighting<'a>], meanings: &Meanings) -> Vec<Recurring<'a>> {
    let by_text = sightings.iter().copied().into_group_map_by(|sighting| sighting.lesson.text.as_str());
    let texts: Vec<(&str, BTreeSet<String>)> = by_text.keys().sorted().map(|text| (*text, terms(text))).collect();
    let groups = groups_above(texts.len(), SAME_REMARK, |left, right| {
        likeness(meanings.similarity(texts[left].0, texts[right].0), &texts[left].1, &texts[right].1)
    });
    let recurring = groups
        .into_iter()
        .map(|group| Recurring::new(group.into_iter().flat_map(|index| by_text[texts[index].0].clone())));
    recurring.sorted_by_key(|recurring| std::cmp::Reverse(recurring.0.len())).collect()
}

/// A wording, and the share of its terms that other wordings have too.
pub struct Typical<'a> {
    pub text: &'a str,
    pub shared: f32,
}

/// The texts from most to least typical: like the others, and with few particulars of their own.
pub fn by_typicality<'a>(texts: &[&'a str]) -> Vec<Typical<'a>> {
    let all: Vec<BTreeSet<String>> = texts.iter().map(|text| terms(text)).collect();
    let counts = all.iter().flatten().counts();
    let rate = |(text, own): (&&'a str, &BTreeSet<String>)| {
        let shared = own.iter().filter(|term| counts[term] > 1).count() as f32 / own.len().max(1) as f32;
        let like_others = (all.iter().map(|other| overlap(own, other)).sum::<f32>() - 1.0) / all.len() as f32;
        let blanks = text.matches('<').count() as f32;
        (like_others + 0.3 * shared + 0.02 * own.len().min(4) as f32 - 0.06 * blanks, Typical { text, shared })
    };
    let rated = texts.iter().zip(&all).map(rate).sorted_by(|left, right| right.0.total_cmp(&left.0));
    rated.map(|(_, typical)| typical).collect()
}

pub fn wording<'a>(recurring: &Recurring<'a>) -> Typical<'a> {
    by_typicality(&recurring.0.iter().map(|sighting| sighting.lesson.text.as_str()).collect_vec()).swap_remove(0)
}
