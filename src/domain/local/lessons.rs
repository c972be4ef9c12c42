//! Picks out what one task shows: how it was asked for, what the assistant did, and what the user corrected.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use itertools::Itertools;

use super::calls::has_failed;
use super::exchange::{Exchange, is_pleasantry, is_question};
use super::feedback::{corrections, in_full, objects, with_remedy, without_occasions};
use crate::domain::atom::{Lesson, LessonKind, Subject};
use crate::domain::conversation::{Message, Role};
use crate::domain::pattern::pattern;
use crate::domain::preference::is_standing;
use crate::domain::provenance::Provenance;
use crate::domain::redact::REDACTED;
use crate::domain::text::language::{cues, is_order, plain_verb};
use crate::domain::text::one_off::OneOffs;
use crate::domain::text::own_words::without_injected;
use crate::domain::text::words::terms;
use crate::domain::text::{Tongue, brief, capitalised, head, one_line, prose_lines, sentences, shell, uncapitalised};

/// A long run of an agent repeats itself, so its distinct actions fit in this many.
const MOST_LESSONS: usize = 120;
pub(super) const SENTENCE_CHARACTERS: usize = 240;

pub struct Observer<'a> {
    pub messages: &'a [Message],
    pub provenance: &'a Provenance,
    pub one_offs: &'a OneOffs,
}

impl Observer<'_> {
    pub fn lessons(&self, task: &[&Exchange], span: Range<usize>) -> Vec<Lesson> {
        let mut lessons: Vec<Lesson> = task.first().and_then(|opening| self.request(opening)).into_iter().collect();
        for (index, exchange) in task.iter().enumerate() {
            // What a user says in answer to a plain question is about this task alone, unless it objects.
            let reacts =
                index > 0 && (task[index - 1].uses_tools || !task[index - 1].awaits_answer() || objects(&exchange.own));
            let is_acted_on = exchange.uses_tools
                || exchange.ending.len() > 200
                || !exchange.awaits_answer()
                || !exchange.asked_terms.is_disjoint(&exchange.reply_terms);
            let follows_work = task[..index].iter().rev().take(3).any(|earlier| !earlier.deeds.is_empty());
            lessons.extend(self.instructions(exchange, reacts && is_acted_on, follows_work));
        }
        let done = span.filter(|&position| self.messages[position].role == Role::Assistant);
        let mut actions: Vec<Lesson> = done.flat_map(|position| self.actions(position)).collect();
        // A command that failed is a step only if it was made to pass, as a test is.
        let failed = |lesson: &Lesson| lesson.kind == LessonKind::Command && has_failed(self.messages, lesson.position);
        let passed: HashSet<String> =
            actions.iter().filter(|lesson| !failed(lesson)).map(|lesson| lesson.text.clone()).collect();
        actions.retain(|lesson| passed.contains(&lesson.text));
        let objects_to_work = |lesson: &&Lesson| match lesson.kind {
            LessonKind::Preference => lesson.text.starts_with("Never"),
            kind => kind == LessonKind::Correction,
        };
        let corrected = lessons.iter().filter(objects_to_work).map(|lesson| lesson.position).max();
        drop_superseded(&mut actions, corrected.unwrap_or(0));
        actions.retain(|action| !lessons.iter().any(|said| forbids(said, action)));
        let mut repeats = HashMap::new();
        let is_early_repeat = |lesson: &Lesson| {
            let count = repeats.entry(format!("{} {:?}", lesson.text, lesson.subject)).or_insert(0);
            *count += 1;
            *count <= if lesson.kind == LessonKind::Command { 2 } else { 1 }
        };
        lessons.extend(actions.into_iter().filter(is_early_repeat).take(MOST_LESSONS));
        lessons.retain(|lesson| !lesson.text.contains(REDACTED));
        lessons
    }

    pub fn request(&self, opening: &Exchange) -> Option<Lesson> {
        let sentence = main_sentence(&opening.own)?;
        let asked = pattern!(r"[:：]\s*$|：|: ").split(cues().preamble.strip(sentence)).next()?;
        let text = brief(&capitalised(&self.one_offs.mask_by_field(asked)), 140);
        (!text.is_empty()).then(|| Lesson::new(LessonKind::Request, text, sentence, opening.span.start))
    }

    fn instructions(&self, exchange: &Exchange, is_reaction: bool, follows_work: bool) -> Vec<Lesson> {
        let lesson = |kind, said: &str| {
            let text = self.one_offs.mask_rule(&capitalised(&one_line(cues().preamble.strip(said))));
            Lesson::new(kind, brief(&text, SENTENCE_CHARACTERS), said, exchange.span.start)
        };
        let standing = sentences(&exchange.own).filter(|sentence| is_standing(sentence));
        let corrected = corrections(&exchange.own, follows_work).filter(|_| is_reaction).map(|sentence| {
            let text = lesson(LessonKind::Correction, &with_remedy(&exchange.own, sentence)).text;
            Lesson { text: without_occasions(&text), ..lesson(LessonKind::Correction, sentence) }
        });
        let corrected = corrected.dedup_by(|first, next| first.text.to_lowercase().contains(&next.text.to_lowercase()));
        let preference = |sentence| Lesson {
            text: lesson(LessonKind::Preference, &in_full(&exchange.own, sentence)).text,
            ..lesson(LessonKind::Preference, sentence)
        };
        let preferences = standing.map(preference).collect_vec();
        let is_own_point = |lesson: &Lesson| {
            terms(&lesson.text).len() > 1 && preferences.iter().all(|stated| !stated.text.contains(&lesson.text))
        };
        let corrected = corrected.filter(is_own_point).collect_vec();
        [preferences, corrected].concat()
    }

    fn actions(&self, position: usize) -> Vec<Lesson> {
        let message = &self.messages[position];
        let text = without_injected(head(&message.text, 20_000));
        let is_own = |said: &&str| !self.provenance.imported_text(said, position);
        let mut calls: Vec<Lesson> = message.calls.iter().flat_map(|call| self.call(call, position)).collect();
        if !message.calls.is_empty() {
            let purpose = sentences(&text)
                .last()
                .filter(is_own)
                .and_then(as_order)
                .map(|order| self.one_offs.mask_remark(&order));
            if let Some(first) = calls.first_mut() {
                first.purpose = purpose;
            }
            return calls;
        }
        let is_remark = |line: &&str| !pattern!(r"^([-*+|>#]|\d+[.)])").is_match(line) || line.ends_with(['?', '？']);
        // From its title on, a document speaks to its own readers.
        let said: Vec<&str> = prose_lines(&text)
            .take_while(|line| !line.starts_with("# "))
            .filter(is_remark)
            .flat_map(sentences)
            .collect();
        let mut lessons = Vec::new();
        // The middle of a long reply is the work itself. Talk about the work is at its ends.
        let mut at_ends = said
            .iter()
            .enumerate()
            .filter(|(index, _)| *index < 2 || index + 3 >= said.len())
            .map(|(_, said)| *said)
            .filter(is_own)
            .peekable();
        while let Some(sentence) = at_ends.next() {
            let Some((kind, mut text)) = self.remark(sentence) else { continue };
            // A reply's first statement says what happened. The rest gives particulars.
            if kind == LessonKind::Statement && said.first() != Some(&sentence) && !lessons.is_empty() {
                continue;
            }
            if let Some(way_out) = at_ends.next_if(|next| kind == LessonKind::Obstacle && is_question(next)) {
                text = format!("{text} {}", self.one_offs.mask_by_field(way_out));
            }
            lessons.push(Lesson::new(kind, text, sentence, position));
        }
        let heading = pattern!(r"^(?:#{1,4}\s+(.{1,30})$|\*\*([^*]{1,30})\*\*)");
        let headings = prose_lines(&text)
            .filter_map(|line| heading.captures(line))
            .filter_map(|found| found.get(1).or(found.get(2)));
        for title in headings.map(|title| title.as_str().trim_end_matches([':', '：'])).filter(is_own) {
            lessons.push(Lesson::new(LessonKind::Heading, self.one_offs.mask_code(title), title, position));
        }
        lessons
    }

    fn remark(&self, sentence: &str) -> Option<(LessonKind, String)> {
        let plain = pattern!(r"^([-*+]|\d+[.)])\s+|\*\*").replace_all(sentence, "");
        let plain = cues().preamble.strip(&plain);
        // Such a sentence means nothing without the one before it.
        let leans_back =
            pattern!(r"(?i)^(if so|if not|once you have (it|them|that)|since neither)\b|\b(this|that) option\b")
                .is_match(plain);
        if leans_back || plain.chars().count() > SENTENCE_CHARACTERS || is_pleasantry(plain) || terms(plain).is_empty()
        {
            return None;
        }
        let (kind, text) = if cues().obstacle.marks(sentence) && !is_question(plain) {
            (!cues().outage.marks(sentence)).then(|| (LessonKind::Obstacle, capitalised(plain)))?
        } else if is_question(sentence) && !is_question(plain) {
            // Only its "please" made it one.
            (LessonKind::Question, format!("Please {}", uncapitalised(plain)))
        } else if is_question(plain) {
            let only_points_back = terms(plain).len() < 3
                && pattern!(r"(?i)\b(those|these|that|this) (details|information)").is_match(plain);
            (!only_points_back).then(|| (LessonKind::Question, capitalised(plain)))?
        } else if let Some(order) = as_order(plain).filter(|_| cues().intention.marks(plain)) {
            (LessonKind::Step, order)
        } else {
            let is_whole = terms(plain).len() > 1 && !plain.ends_with([':', '：']) && !cues().intention.marks(plain);
            is_whole.then(|| (LessonKind::Statement, capitalised(plain)))?
        };
        Some((kind, one_line(&self.one_offs.mask_by_field(&text))))
    }
}

/// The sentence of a message that says what is wanted.
pub fn main_sentence(message: &str) -> Option<&str> {
    let substance = |sentence: &str| terms(&pattern!(r"(?i)my name('s| is) \w+").replace(sentence, "")).len();
    let mut candidates: Vec<&str> =
        sentences(message).take(6).filter(|sentence| substance(sentence) > 0 && !is_standing(sentence)).collect();
    // A short word of praise is about the task before.
    if candidates.len() > 1 && substance(candidates[0]) <= 2 && cues().acceptance.marks(candidates[0]) {
        candidates.remove(0);
    }
    let asks = |sentence: &&&str| substance(sentence) > 1 && (cues().request.marks(sentence) || is_order(sentence));
    candidates
        .iter()
        .find(asks)
        .or(candidates.iter().find(|sentence| substance(sentence) > 1))
        .or(candidates.first())
        .copied()
}

/// "I'll check the log" or "Checking the log" as "Check the log".
fn as_order(sentence: &str) -> Option<String> {
    let plain = cues().intention.strip(cues().preamble.strip(sentence)).trim_end_matches(['.', ':', '。', '：', '…']);
    if Tongue::of(plain) == Tongue::Chinese {
        return (plain.chars().count() <= 60).then(|| plain.to_owned());
    }
    let (first, rest) = plain.split_once(' ')?;
    let mut order = format!("{} {rest}", capitalised(&plain_verb(first)?));
    while let Some(later) = pattern!(r",? (?:and|then) ((?:I'll )\w+|\w+ing)\b").captures(&order) {
        let (clause, verb) = (later.get_match().start(), later.get(1)?.range());
        match plain_verb(order[verb.clone()].trim_start_matches("I'll ")) {
            Some(plain) => order.replace_range(verb, &plain),
            None => order.truncate(clause),
        }
    }
    (order.len() <= 160 && !cues().exception.marks(&order)).then_some(order)
}

/// Whether the user went on to say that a file, or its folder, should have been left alone.
fn forbids(said: &Lesson, action: &Lesson) -> bool {
    let Some(Subject::File(path)) = &action.subject else { return false };
    let mut names = said.text.split_whitespace().map(|word| word.trim_matches(['.', ',', '`']));
    said.position > action.position
        && pattern!(r"(?i)\b(don['’]t|do not|never) (edit|touch|change|modify)|(不要|别)(手动)?修?[改动]")
            .is_match(&said.text)
        && names.any(|name| name.contains(['.', '/']) && path.contains(&format!("/{name}")))
}

/// What was done again after the last correction replaces the attempt before it, as does a later layout.
fn drop_superseded(actions: &mut Vec<Lesson>, corrected: usize) {
    let identity = |lesson: &Lesson| match (&lesson.subject, lesson.kind) {
        (Some(Subject::Query(query)), _) => Some(head(query, 40).to_owned()),
        (_, LessonKind::Command) if !shell::only_glances(&lesson.text) => Some(shell::action(&lesson.text)),
        _ => None,
    };
    let redone: Vec<String> =
        actions.iter().filter(|lesson| lesson.position > corrected).filter_map(identity).collect();
    let last_layout = actions.iter().rfind(|lesson| lesson.kind == LessonKind::Heading).map(|lesson| lesson.position);
    actions.retain(|lesson| {
        let is_old_layout = lesson.kind == LessonKind::Heading && Some(lesson.position) != last_layout;
        !is_old_layout
            && (lesson.position >= corrected || identity(lesson).is_none_or(|identity| !redone.contains(&identity)))
    });
}
