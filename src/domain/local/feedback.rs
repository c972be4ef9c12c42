//! Recognises a user's corrections and complaints.

use itertools::Itertools;

use super::lessons::SENTENCE_CHARACTERS;
use crate::domain::pattern::pattern;
use crate::domain::preference::is_standing;
use crate::domain::text::language::{cues, is_order};
use crate::domain::text::words::terms;
use crate::domain::text::{Tongue, sentences};

/// The sentences in which a user says how it should have been done.
pub fn corrections(message: &str) -> impl Iterator<Item = &str> {
    let cues = cues();
    let blames = objects(message);
    sentences(message).filter(move |sentence| {
        let plain = cues.preamble.strip(sentence);
        let is_about_self = plain.starts_with("I ") && !blames;
        let directs = cues.directive.marks(&cues.idiom.regex().replace_all(plain, "")) && !is_about_self
            || cues.requirement.marks(plain) && !cues.personal.marks(message);
        let swaps = blames
            && (is_order(plain) && plain.len() < sentence.len()
                || cues.swap.marks(plain) && (is_order(plain) || Tongue::of(plain) == Tongue::Chinese));
        (directs || swaps)
            && !cues.exception.marks(plain)
            && !is_standing(sentence)
            && !plain.ends_with(['?', '？'])
            && terms(plain).len() > 1
    })
}

pub fn objects(message: &str) -> bool {
    cues().complaint.marks(message) || pattern!(r"(?i)(^|\bbut )(no|nope)[,.!]|^(不要|别)").is_match(message)
}

/// A correction without the chatter before it, and with the next sentence, which mostly says why or what to do instead.
pub fn with_remedy(message: &str, correction: &str) -> String {
    let cues = cues();
    let start = pattern!(r"(?i)\bno[,.!] ").find(correction).map_or(0, |objection| objection.end());
    let next = sentences(message).skip_while(|sentence| *sentence != correction).nth(1).filter(|next| {
        let moves_on =
            pattern!(r"(?i)^(then|now|and|also)\b|\bonce\b|[?]$").is_match(next) || cues.new_subject.marks(next);
        !moves_on
            && !cues.acceptance.marks(next)
            && !cues.exception.marks(next)
            && !is_standing(next)
            && !cues.directive.marks(next)
    });
    let remedy = next.filter(|next| {
        Tongue::of(next) == Tongue::English
            && terms(next).len() > 2
            && correction.len() + next.len() < SENTENCE_CHARACTERS
    });
    let leans_back = pattern!(r"(?i)^(each one|it|they|those|these|that)\b").is_match(correction);
    let subject = sentences(message).take_while(|sentence| *sentence != correction).last().filter(|_| leans_back);
    subject.into_iter().chain([&correction[start..]]).chain(remedy).join(" ")
}

/// Whether a message judges or steers earlier work.
pub fn is_feedback(message: &str) -> bool {
    let opening = sentences(message).take(2).join(" ");
    cues().complaint.marks(&opening)
        || cues().giving_up.marks(&opening)
        || corrections(sentences(message).next().unwrap_or("")).next().is_some()
        || sentences(message).take(2).any(is_standing) && !cues().request.marks(&opening)
}
