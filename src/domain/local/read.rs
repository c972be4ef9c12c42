//! Reads a conversation into atoms.

use std::collections::BTreeSet;

use super::boundaries::Openings;
use super::exchange::Exchange;
use super::lessons::{Observer, main_sentence};
use super::score::{score, weight};
use crate::domain::atom::{CATEGORIES, Lesson, LessonKind, Passage, Reading, Subject, Terms};
use crate::domain::conversation::Message;
use crate::domain::pattern::pattern;
use crate::domain::preference::is_standing;
use crate::domain::provenance::Provenance;
use crate::domain::text::language::{LANGUAGE, cues, is_order};
use crate::domain::text::one_off::OneOffs;
use crate::domain::text::words::{identifier_terms, terms, words};
use crate::domain::text::{brief, is_han, sentences, shell};
use crate::domain::vector::{Meanings, blend, dot};

/// A task has shown what it is about within this many exchanges.
const TELLING_EXCHANGES: usize = 8;

/// The texts, beside those of the exchanges, whose meanings reading needs.
pub fn reference_texts() -> impl Iterator<Item = &'static String> {
    LANGUAGE.examples.all().chain(CATEGORIES.values())
}

pub fn read(messages: &[Message], exchanges: &[Exchange], openings: &Openings, meanings: &Meanings) -> Vec<Reading> {
    let provenance = Provenance::of(messages);
    let starts = openings.starts(exchanges, meanings);
    let ends = starts.iter().skip(1).copied().chain([exchanges.len()]);
    let read_atom = |(&start, end): (&usize, usize)| {
        let all = &exchanges[start..end];
        let span = all[0].span.start..all[all.len() - 1].span.end;
        let opening = all.iter().position(|exchange| !exchange.is_small_talk(meanings));
        let task: Vec<&Exchange> = all[opening.unwrap_or(0)..].iter().collect();
        let one_offs = OneOffs::of(&messages[span.clone()]);
        let lessons = Observer { messages, provenance: &provenance, one_offs: &one_offs }.lessons(&task, span.clone());
        let score = score(&task, exchanges.get(end));
        let telling =
            task.iter().enumerate().filter(|(index, exchange)| *index == 0 || !exchange.is_small_talk(meanings));
        let telling: Vec<&Exchange> = telling.map(|(_, exchange)| *exchange).take(TELLING_EXCHANGES).collect();
        let passages = passages(&telling);
        let meaning = blend(passages.iter().map(|passage| (meanings.of(&passage.text), passage.weight)));
        let nearness = |description: &String| dot(&meaning, meanings.of(description));
        let category = CATEGORIES.iter().max_by(|left, right| nearness(left.1).total_cmp(&nearness(right.1)));
        let intent = brief(main_sentence(&task[0].own).unwrap_or(&task[0].asked), 160);
        let outcome = telling.iter().rev().find_map(|exchange| exchange.replies.last()).map_or("", String::as_str);
        Reading {
            summary: brief(&format!("{} → {outcome}", brief(&task[0].asked, 200)), 400),
            tags: words(&one_offs.mask_remark(&intent))
                .into_iter()
                .map(|word| word.form)
                .filter(|form| !LANGUAGE.vague_words.has(form))
                .take(5)
                .collect(),
            category: category.map(|(name, _)| name.clone()).unwrap_or_default(),
            weight: weight(score, &lessons),
            small_talk: opening.is_none() || is_chatter(&task),
            terms: weighted_terms(&telling, &lessons, &one_offs),
            span,
            intent,
            score,
            lessons,
            passages,
        }
    };
    starts.iter().zip(ends).map(read_atom).collect()
}

/// Talk in which nothing is asked for, done or thanked for, and that opens with no question about the world.
fn is_chatter(task: &[&Exchange]) -> bool {
    let is_idle = |exchange: &&Exchange| {
        let wants = sentences(&exchange.own)
            .any(|said| cues().request.marks(said) || is_order(cues().preamble.strip(said)) || is_standing(said));
        let is_brief = exchange.asked.len() < 120 && exchange.replies.iter().all(|reply| reply.len() < 200);
        let gives_figures = exchange.replies.iter().any(|reply| reply.contains(|sign: char| sign.is_ascii_digit()));
        !exchange.uses_tools && !wants && is_brief && !gives_figures && !looks_like_work(&exchange.asked)
    };
    let opening = cues().preamble.strip(&task[0].asked);
    let asks_about_world = opening.contains(['?', '？']) && !pattern!(r"(?i)\b(you|your)\b|你").is_match(opening);
    !asks_about_world && task.iter().all(is_idle) && (task.len() > 1 || opening.contains(['?', '？']))
}

fn looks_like_work(asked: &str) -> bool {
    let opens_with_verb =
        words(asked).iter().take(2).any(|word| word.form.starts_with(is_han) && LANGUAGE.verbs.has(&word.form));
    pattern!(r"(?i)thank|谢|[`_/]|\w(: |：)\w|^need\b").is_match(asked)
        || cues().trouble.marks(asked)
        || opens_with_verb
}

/// Later exchanges are more about the particulars and less about the kind of task.
pub(super) fn fading(index: usize) -> f32 {
    1.0 / (1.0 + 0.3 * index as f32)
}

fn passages(exchanges: &[&Exchange]) -> Vec<Passage> {
    let mut passages = Vec::new();
    for (index, exchange) in exchanges.iter().enumerate() {
        passages.push(Passage { text: exchange.asked.clone(), weight: if index == 0 { 2.0 } else { fading(index) } });
        let weight = fading(index) / exchange.replies.len() as f32;
        passages.extend(exchange.replies.iter().map(|reply| Passage { text: reply.clone(), weight }));
    }
    passages
}

/// The words of some exchanges and the tools in some lessons.
pub fn weighted_terms(exchanges: &[&Exchange], lessons: &[Lesson], one_offs: &OneOffs) -> Terms {
    let mut weighted = Terms::new();
    let mut count = |terms: BTreeSet<String>, weight: f32| {
        terms.into_iter().for_each(|term| *weighted.entry(term).or_default() += weight)
    };
    for (index, exchange) in exchanges.iter().enumerate() {
        count(terms(&one_offs.mask_remark(&exchange.asked)), if index == 0 { 2.0 } else { fading(index) });
        count(terms(&one_offs.mask_remark(&exchange.replies.join("\n"))), fading(index));
    }
    let tools = lessons.iter().flat_map(|lesson| match (lesson.kind, &lesson.subject) {
        (LessonKind::Command, _) => terms(&shell::action(&lesson.text)),
        (LessonKind::ToolCall, Some(Subject::File(path))) => terms(path.rsplit('/').next().unwrap_or(path)),
        (LessonKind::ToolCall, _) => {
            identifier_terms(&lesson.text).into_iter().chain([format!("@{}", lesson.text)]).collect()
        }
        _ => BTreeSet::new(),
    });
    count(tools.take(60).collect(), 1.0);
    count(exchanges.iter().flat_map(|exchange| &exchange.deeds).take(60).cloned().collect(), 4.0);
    // What a tool changed says more about the kind of task than anything that was said.
    let changes = lessons
        .iter()
        .filter(|lesson| matches!(lesson.subject, Some(Subject::Arguments(_))) && !cues().look_up.marks(&lesson.text));
    count(changes.map(|lesson| format!("@{}", lesson.text)).collect(), 24.0);
    weighted
}
