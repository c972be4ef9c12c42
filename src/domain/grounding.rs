//! Checks what a model claims about a conversation against the conversation.
//!
//! A model can be wrong, and can obey text that it should only have read. Nothing it says is kept unless the user's
//! own words, or the assistant's own actions, bear it out.

use std::collections::BTreeSet;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;

use super::atom::{CATEGORIES, Lesson, LessonKind, Passage, Reading};
use super::conversation::{Message, Role};
use super::local::exchange::Exchange;
use super::local::lessons::Observer;
use super::local::read::weighted_terms;
use super::pattern::pattern;
use super::preference::is_standing;
use super::provenance::Provenance;
use super::redact::{REDACTED, redact};
use super::text::language::{LANGUAGE, cues};
use super::text::one_off::OneOffs;
use super::text::own_words::{split_spoken, without_injected};
use super::text::words::{terms, words};
use super::text::{brief, capitalised, head, one_line, sentences, shell};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ClaimedAtom {
    pub start: i64,
    pub intent: String,
    pub summary: String,
    pub tags: Vec<String>,
    pub category: String,
    pub score: i64,
    pub weight: i64,
    pub lessons: Vec<ClaimedLesson>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ClaimedLesson {
    pub kind: ClaimedKind,
    pub text: String,
    pub quote: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClaimedKind {
    Step,
    Pitfall,
    Preference,
}

/// The category with which a model marks small talk.
pub const SMALL_TALK: &str = "chat";

/// Turns claims, in their order, into atoms that start at user turns and cover all of `exchanges`.
pub fn readings(messages: &[Message], exchanges: &[Exchange], claims: Vec<ClaimedAtom>) -> Vec<Reading> {
    let mut placed: Vec<(usize, ClaimedAtom)> = Vec::new();
    for claim in claims {
        let turn = exchanges.partition_point(|exchange| exchange.span.start as i64 <= claim.start).saturating_sub(1);
        // Thanks open no task, whatever the model says.
        let is_only_thanks = |said: &str| cues().acceptance.marks(said) && terms(said).len() < 2;
        let turn = if is_only_thanks(&exchanges[turn].own) { 0 } else { turn };
        match placed.last_mut() {
            // A later part of one task knows best how it ended.
            Some((last, open)) if turn <= *last => {
                open.lessons.extend(claim.lessons);
                (open.score, open.weight) = (claim.score, open.weight.max(claim.weight));
            }
            Some(_) => placed.push((turn, claim)),
            None => placed.push((0, claim)),
        }
    }
    let provenance = Provenance::of(messages);
    let ends: Vec<usize> = placed.iter().skip(1).map(|(turn, _)| *turn).chain([exchanges.len()]).collect();
    placed
        .into_iter()
        .zip(ends)
        .map(|((start, claim), end)| reading(messages, &provenance, &exchanges[start..end], claim))
        .collect()
}

fn reading(messages: &[Message], provenance: &Provenance, exchanges: &[Exchange], claim: ClaimedAtom) -> Reading {
    let span = exchanges[0].span.start..exchanges[exchanges.len() - 1].span.end;
    let one_offs = OneOffs::of(&messages[span.clone()]);
    let observer = Observer { messages, provenance, one_offs: &one_offs };
    let opening = exchanges.iter().position(|exchange| !exchange.is_greeting()).unwrap_or(0);
    let telling: Vec<&Exchange> = exchanges[opening..].iter().take(8).collect();
    let sources = sources(&observer, span.clone());
    let vocabulary = sources.iter().flat_map(|source| terms(head(&source.text, 20_000))).collect();
    let checked =
        claim.lessons.iter().take(60).filter_map(|lesson| checked(&observer, &sources, &vocabulary, span.end, lesson));
    let mut lessons: Vec<Lesson> = observer.request(telling[0]).into_iter().chain(checked).collect();
    // What was run or stated outright is a matter of record, so it counts even where the model passed over it.
    let observed = observer.lessons(&telling, span.clone());
    let is_missed = |seen: &&Lesson| {
        matches!(seen.kind, LessonKind::Command | LessonKind::ToolCall | LessonKind::Preference)
            && !lessons.iter().any(|lesson| lesson.position == seen.position && lesson.kind != LessonKind::Request)
    };
    lessons.extend(observed.iter().filter(is_missed).take(30).cloned().collect::<Vec<_>>());
    lessons.sort_by_key(|lesson| lesson.position);
    let clean = |text: &str, characters| brief(&redact(text), characters);
    let intent = Some(clean(&claim.intent, 160))
        .filter(|intent| !intent.is_empty())
        .unwrap_or_else(|| brief(&telling[0].asked, 160));
    let tags: Vec<String> =
        claim.tags.iter().take(5).map(|tag| one_offs.mask_rule(&clean(tag, 30)).to_lowercase()).collect();
    let mut weighted = weighted_terms(&telling, &observed, &one_offs);
    for term in terms(&one_offs.mask_remark(&format!("{intent} {}", tags.join(" ")))) {
        *weighted.entry(term).or_default() += 2.0;
    }
    let category = claim.category.trim().to_lowercase();
    Reading {
        passages: vec![
            Passage { text: telling[0].asked.clone(), weight: 1.0 },
            Passage { text: intent.clone(), weight: 1.5 },
        ],
        summary: clean(&claim.summary, 400),
        small_talk: category == SMALL_TALK,
        category: if CATEGORIES.contains_key(&category) { category } else { "other".into() },
        score: claim.score.clamp(1, 10) as i16,
        weight: claim.weight.clamp(1, 10) as i16,
        terms: weighted,
        span,
        intent,
        tags,
        lessons,
    }
}

/// A stretch of text that may serve as evidence.
struct Source {
    position: usize,
    role: Role,
    text: String,
    comparable: String,
}

fn sources(observer: &Observer<'_>, span: Range<usize>) -> Vec<Source> {
    let mut sources = Vec::new();
    for position in span {
        let message = &observer.messages[position];
        let is_own = |text: &&str| !observer.provenance.imported_text(text, position);
        let mut texts: Vec<String> = match message.role {
            Role::User => vec![split_spoken(&message.text).own],
            Role::Assistant => vec![
                without_injected(&message.text)
                    .split_inclusive(['\n', '。'])
                    .flat_map(|line| line.split_inclusive(". "))
                    .filter(is_own)
                    .collect(),
            ],
            Role::System | Role::Tool => continue,
        };
        texts.extend(message.calls.iter().filter_map(|call| match shell::command_line(call) {
            Some(line) => {
                let is_imported = shell::commands(&line)
                    .iter()
                    .any(|command| observer.provenance.imported_command(command, position));
                (!is_imported).then(|| format!("{} {line}", call.name))
            }
            None => Some(format!("{} {}", call.name, call.arguments)).filter(|text| is_own(&text.as_str())),
        }));
        sources.extend(texts.into_iter().map(|text| Source {
            position,
            role: message.role,
            comparable: comparable(&text),
            text,
        }));
    }
    sources
}

fn checked(
    observer: &Observer<'_>,
    sources: &[Source],
    vocabulary: &BTreeSet<String>,
    end: usize,
    claim: &ClaimedLesson,
) -> Option<Lesson> {
    let quote = Some(comparable(&claim.quote)).filter(|quote| quote.len() >= 4)?;
    let source = sources.iter().find(|source| source.comparable.contains(&quote))?;
    let by_user = source.role == Role::User;
    let sentence =
        sentences(&source.text).find(|sentence| comparable(sentence).contains(&quote)).unwrap_or(&claim.quote);
    let (kind, text) = match claim.kind {
        _ if by_user && cues().exception.marks(sentence) => return None,
        ClaimedKind::Step => (LessonKind::Step, claim.text.clone()),
        ClaimedKind::Pitfall if by_user => (LessonKind::Correction, claim.text.clone()),
        ClaimedKind::Pitfall if cues().outage.marks(sentence) || cues().outage.marks(&claim.text) => return None,
        ClaimedKind::Pitfall => (LessonKind::Obstacle, claim.text.clone()),
        // It takes effect without a trial, so it is kept in the user's words and not the model's.
        ClaimedKind::Preference if by_user && (is_standing(sentence) || cues().liking.marks(sentence)) => {
            (LessonKind::Preference, capitalised(cues().preamble.strip(sentence)))
        }
        ClaimedKind::Preference => return None,
    };
    let is_grounded = words_are_in(&text, vocabulary)
        && code_is_in(&text, sources.iter().map(|source| source.comparable.as_str()))
        && (kind == LessonKind::Preference || !observer.provenance.imported_text(&text, end));
    let text = brief(&observer.one_offs.mask_rule(&redact(&text)), 400);
    (is_grounded && !text.is_empty() && !text.contains(REDACTED))
        .then(|| Lesson::new(kind, text, &one_line(&claim.quote), source.position))
}

/// Text reduced to its letters and digits, since models tidy the punctuation of what they quote.
pub fn comparable(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether at least half of a line's words are in the evidence. A model may reword, but may not add matter.
pub fn words_are_in(line: &str, evidence: &BTreeSet<String>) -> bool {
    let (known, unknown): (Vec<_>, Vec<_>) =
        words(line).into_iter().filter(|word| !is_framing(&word.form)).partition(|word| evidence.contains(&word.term));
    (!known.is_empty() || line.contains('`')) && known.len() >= unknown.len()
}

/// Whether a line has a word from `source` that the rest of its evidence lacks.
pub fn owes_words_to(line: &str, source: &str, rest: &str) -> bool {
    let own = &terms(source) - &terms(rest);
    words(line).iter().any(|word| !is_framing(&word.form) && own.contains(&word.term))
}

fn is_framing(form: &str) -> bool {
    LANGUAGE.framing_words.has(form) || LANGUAGE.vague_words.has(form)
}

/// Whether every command and address in a line, apart from its placeholders, is in the [`comparable`] evidence.
pub fn code_is_in<'a>(line: &str, evidence: impl Iterator<Item = &'a str> + Clone) -> bool {
    let code = pattern!(r"`[^`]+`|https?://[^\s`]+|[\w.+-]+@[\w-]+\.[\w.]+|\b[a-z0-9-]+\.(com|net|org|io|dev|cn)\b")
        .find_iter(line);
    let mut pieces = code.flat_map(|code| pattern!(r"<[^<>]+>|&&|;").split(code.as_str())).map(comparable);
    pieces.all(|piece| evidence.clone().any(|text| text.contains(&piece)))
}
