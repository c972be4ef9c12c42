//! Finds the things that were said again and again in other words, and the best wording for each.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::ordering::{Recurring, Sighting};
use crate::domain::clustering::{Cluster, agglomerate, groups_above};
use crate::domain::text::words::{coverage, overlap, terms};
use crate::domain::vector::Meanings;

const SAME_SET_PHRASE: f32 = 0.7;

/// Among few remarks, the nearest is the same one in other words. Among many, it may be a different one.
fn same_remark(count: usize) -> f32 {
    0.38 + 0.15 * (count as f32 / 50.0).min(1.0)
}

/// Part meaning and part wording, since embeddings confuse two questions of one form.
fn likeness(meaning: f32, left: &BTreeSet<String>, right: &BTreeSet<String>) -> f32 {
    0.7 * meaning + 0.3 * overlap(left, right)
}

/// Groups of sightings that say the same, commonest first.
pub fn paraphrases<'a>(sightings: &[Sighting<'a>], meanings: &Meanings) -> Vec<Recurring<'a>> {
    let by_text = sightings.iter().copied().into_group_map_by(|sighting| sighting.lesson.text.as_str());
    let texts: Vec<(&str, BTreeSet<String>)> = by_text.keys().sorted().map(|text| (*text, terms(text))).collect();
    let similarity = |left: usize, right: usize| {
        likeness(meanings.similarity(texts[left].0, texts[right].0), &texts[left].1, &texts[right].1)
    };
    let seen_in =
        |group: &Cluster| Recurring::new(group.members.iter().flat_map(|&text| by_text[texts[text].0].clone()));
    // Two things that are often said in the same task are two things, however alike they sound.
    let are_apart =
        |left: &Recurring, right: &Recurring| left.beside(right).len() * 2 > left.0.len().min(right.0.len());
    // An assistant that keeps to its wordings has two of them for two things.
    let is_set = |group: &Cluster| group.members.iter().any(|&text| by_text[texts[text].0].len() > 1);
    let may_join = |left: &Cluster, right: &Cluster, link: f32| {
        let needed = if is_set(left) && is_set(right) { SAME_SET_PHRASE } else { same_remark(sightings.len()) };
        link >= 0.85 || link >= needed && !are_apart(&seen_in(left), &seen_in(right))
    };
    let groups = agglomerate((0..texts.len()).map(Cluster::single).collect(), similarity, may_join);
    let recurring = groups.iter().map(seen_in);
    recurring.sorted_by_key(|recurring| Reverse(recurring.0.len())).collect()
}

/// Leaves out each group whose wording has `share` of its terms in that of an earlier one, or holds nearly all of a long one.
pub fn distinct<'a>(groups: impl Iterator<Item = Recurring<'a>>, share: f32) -> impl Iterator<Item = Recurring<'a>> {
    let mut kept = Vec::new();
    groups.filter(move |seen| {
        let own = terms(wording(seen).text);
        let repeats = |earlier: &BTreeSet<String>| {
            coverage(&own, earlier) >= share || earlier.len() > 4 && coverage(earlier, &own) >= share - 0.1
        };
        let is_new = own.len() < 2 || kept.iter().all(|earlier| !repeats(earlier));
        kept.extend(is_new.then_some(own));
        is_new
    })
}

/// A group of paraphrases, divided into those that also share their words.
pub fn near_copies<'a>(seen: &Recurring<'a>) -> Vec<Recurring<'a>> {
    let all = seen.0.iter().map(|sighting| terms(&sighting.lesson.text)).collect_vec();
    let groups = groups_above(all.len(), 0.25, |left, right| overlap(&all[left], &all[right]));
    groups.into_iter().map(|group| Recurring::new(group.into_iter().map(|index| seen.0[index]))).collect()
}

/// A wording, and the share of its terms that other wordings have too.
pub struct Typical<'a> {
    pub text: &'a str,
    pub shared: f32,
}

/// The texts from most to least typical: like the others, and with few particulars of their own.
pub fn by_typicality<'a>(texts: &[&'a str]) -> Vec<Typical<'a>> {
    let all: Vec<BTreeSet<String>> = texts.iter().map(|text| terms(text)).collect();
    let (counts, copies) = (all.iter().flatten().counts(), texts.iter().counts());
    let rate = |(text, own): (&&'a str, &BTreeSet<String>)| {
        let shared = own.iter().filter(|term| counts[term] > 1).count() as f32 / own.len().max(1) as f32;
        let like_others = (all.iter().map(|other| overlap(own, other)).sum::<f32>() - 1.0) / all.len() as f32;
        let blanks = text.matches('<').count() as f32;
        let repeated = (copies[text] - 1) as f32 / all.len() as f32;
        let rate = like_others + 0.3 * (shared + repeated) + 0.02 * own.len().min(4) as f32 - 0.06 * blanks;
        (rate, Typical { text, shared })
    };
    // Of two that are as typical, the fuller one reads better.
    let rank = |(rate, typical): &(f32, Typical<'a>)| {
        (Reverse(((rate * 1e4).round() as i32, typical.text.len())), typical.text)
    };
    let rated = texts.iter().zip(&all).map(rate).sorted_by_key(rank);
    rated.map(|(_, typical)| typical).collect()
}

pub fn wording<'a>(recurring: &Recurring<'a>) -> Typical<'a> {
    by_typicality(&recurring.0.iter().map(|sighting| sighting.lesson.text.as_str()).collect_vec()).swap_remove(0)
}
