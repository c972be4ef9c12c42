//! Recognises a user's corrections and complaints.

use itertools::Itertools;

use super::lessons::SENTENCE_CHARACTERS;
use crate::domain::pattern::pattern;
use crate::domain::preference::is_standing;
use crate::domain::text::language::{cues, is_order};
use crate::domain::text::words::terms;
use crate::domain::text::{Tongue, capitalised, sentences};

/// The sentences in which a user says how it should have been done.
pub fn corrections(message: &str, follows_work: bool) -> impl Iterator<Item = &str> {
    let cues = cues();
    let blames = objects(message);
    sentences(message).filter(move |sentence| {
        let plain = cues.preamble.strip(sentence);
        let is_about_self = plain.starts_with("I ") && !blames;
        let directs = cues.directive.marks(&cues.idiom.regex().replace_all(plain, "")) && !is_about_self
            || cues.requirement.marks(plain) && !cues.personal.marks(message)
            || follows_work && cues.steering.marks(plain)
            || is_remedy(message, sentence);
        let swaps = blames
            && (is_order(plain) && plain.len() < sentence.len()
                || cues.swap.marks(plain) && (is_order(plain) || Tongue::of(plain) == Tongue::Chinese));
        // "No, make it four" puts a detail of this task right, and says nothing about the next.
        let sets_value = pattern!(r"(?i)^(change|make|move)\b.*\b(\d+|two|three|four|five|six|seven|eight|nine|ten\b)")
            .is_match(plain);
        (directs || swaps && !sets_value)
            && !cues.exception.marks(plain)
            && !is_standing(sentence)
            && !plain.ends_with(['?', '？'])
            && terms(plain).len() > 1
    })
}

/// Whether a sentence says what is wanted, straight after a verdict such as "Too long."
fn is_remedy(message: &str, sentence: &str) -> bool {
    let verdict = |said: &str| pattern!(r"(?i)^(way |much |a bit )?too \w+[.!]$").is_match(said);
    sentences(message).next_tuple().is_some_and(|(first, second)| verdict(first) && second == sentence)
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
    let forgotten = pattern!(r"(?i)^you forgot to ").replace(&correction[start..], "Remember to ");
    let whole =
        if start == 0 && forgotten == correction { with_subject(message, correction) } else { forgotten.into() };
    [whole].into_iter().chain(remedy.map(capitalised)).join(" ")
}

/// A clause about a person or a date is about one occasion. If a correction opens with one, all of it is.
pub fn without_occasions(correction: &str) -> String {
    let is_general = |clause: &&str| !pattern!("<(name|id|date|email|url)>").is_match(clause);
    let clauses = |sentence| str::split_inclusive(sentence, ['，', ',']);
    let general = |sentence| {
        let kept: String = clauses(sentence).take_while(is_general).collect();
        kept.strip_suffix(['，', ','])
            .map_or_else(|| kept.clone(), |cut| cut.to_owned() + Tongue::of(cut).pick(".", "。"))
    };
    sentences(correction).map(general).take_while(|kept| !kept.is_empty()).join(Tongue::of(correction).pick(" ", ""))
}

/// A preference with what it refers to, and with a next sentence that says what to do instead.
pub fn in_full(message: &str, preference: &str) -> String {
    let next = sentences(message).skip_while(|sentence| *sentence != preference).nth(1);
    let instead = next.filter(|next| {
        pattern!(r"(?i)^(just|only|instead)\b").is_match(next) && !cues().exception.marks(next) && !is_standing(next)
    });
    [with_subject(message, preference)].into_iter().chain(instead.map(capitalised)).join(" ")
}

/// A sentence, after the one before it if it cannot be understood alone.
fn with_subject(message: &str, sentence: &str) -> String {
    let leans_back = pattern!(r"(?i)^(each one|it|they|those|these|that)\b|^(\S+ ){1,5}(it|them)\b").is_match(sentence);
    let subject = sentences(message).take_while(|earlier| *earlier != sentence).last();
    let subject = subject.filter(|subject| leans_back && terms(subject).len() > 2 && !subject.ends_with('?'));
    subject.map_or(sentence.into(), |subject| format!("{subject} {}", capitalised(sentence)))
}

/// Whether a message judges or steers earlier work.
pub fn is_feedback(message: &str) -> bool {
    let opening = sentences(message).take(2).join(" ");
    cues().complaint.marks(&opening)
        || cues().giving_up.marks(&opening)
        || corrections(sentences(message).next().unwrap_or(""), false).next().is_some()
        || sentences(message).take(2).any(is_standing) && !cues().request.marks(&opening)
}
