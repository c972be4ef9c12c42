//! Compares two versions of a skill by how well each fits what really happened in an atom.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::domain::atom::{Atom, LessonKind, Subject};
use crate::domain::skill::RuleKind;
use crate::domain::text::words::{coverage, terms};
use crate::domain::trial::Winner;
use crate::domain::vector::Meanings;

/// A version's steps and pitfalls.
pub type Lines = [(RuleKind, String)];

const SAME_MEANING: f32 = 0.6;
const SAME_WORDS: f32 = 0.66;
/// What a step that did not happen costs, and what a correction that a line would have saved is worth.
const UNUSED_STEP: f32 = 0.3;
const SAVED_CORRECTION: f32 = 2.0;

/// The texts whose meanings a comparison needs.
pub fn texts(atom: &Atom, versions: [&Lines; 2]) -> Vec<String> {
    let lines = versions.into_iter().flatten().map(|(_, text)| text);
    atom.lessons.iter().map(|lesson| &lesson.text).chain(lines).cloned().collect()
}

pub fn compare(atom: &Atom, candidate: &Lines, base: &Lines, meanings: &Meanings) -> Winner {
    match fit(atom, candidate, meanings) - fit(atom, base, meanings) {
        gain if gain > 0.01 => Winner::Candidate,
        gain if gain < -0.01 => Winner::Base,
        _ => Winner::Neither,
    }
}

fn fit(atom: &Atom, lines: &Lines, meanings: &Meanings) -> f32 {
    let line_terms: Vec<BTreeSet<String>> = lines.iter().map(|(_, text)| terms(text)).collect();
    let mut used = vec![false; lines.len()];
    let mut fit = 0.0;
    for lesson in atom
        .lessons
        .iter()
        .filter(|lesson| !matches!(lesson.kind, LessonKind::Request | LessonKind::Preference | LessonKind::Imported))
    {
        let own = match &lesson.subject {
            Some(Subject::File(path)) => terms(path.rsplit('/').next().unwrap_or(path)),
            _ => terms(&lesson.text),
        };
        let foresees = |&line: &usize| {
            coverage(&own, &line_terms[line]) >= SAME_WORDS
                || meanings.similarity(&lesson.text, &lines[line].1) >= SAME_MEANING
        };
        let foreseeing = (0..lines.len()).filter(foresees).collect_vec();
        foreseeing.iter().for_each(|&line| used[line] = true);
        fit += f32::from(!foreseeing.is_empty())
            * if lesson.kind == LessonKind::Correction { SAVED_CORRECTION } else { 1.0 };
    }
    // A task that failed says nothing about which steps were needed.
    let unused =
        lines.iter().zip(used).filter(|((kind, _), used)| *kind == RuleKind::Step && !used && atom.went_well());
    fit - UNUSED_STEP * unused.count() as f32
}
