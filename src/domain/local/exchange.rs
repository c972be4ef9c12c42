//! An exchange: one user turn and all that the assistant did about it.

use std::collections::BTreeSet;
use std::ops::Range;

use super::calls::deeds;
use crate::domain::conversation::{Message, Role};
use crate::domain::text::language::{LANGUAGE, cues, is_order};
use crate::domain::text::own_words::{split_spoken, without_injected};
use crate::domain::text::words::{identifier_terms, terms};
use crate::domain::text::{head, one_line, sentences, tail};
use crate::domain::vector::{Meanings, blend};

/// The embedding model reads about this much, and an opening says most about a message.
const EMBEDDED_CHARACTERS: usize = 320;
const SMALL_TALK_SIMILARITY: f32 = 0.7;

pub struct Exchange {
    pub span: Range<usize>,
    /// What the user typed, without anything pasted.
    pub own: String,
    /// The opening of the user's message.
    pub asked: String,
    /// The openings of the assistant's first and last words.
    pub replies: Vec<String>,
    /// How the assistant ended.
    pub ending: String,
    pub uses_tools: bool,
    /// The commands that were run and the files that were changed.
    pub deeds: BTreeSet<String>,
    pub asked_terms: BTreeSet<String>,
    pub reply_terms: BTreeSet<String>,
}

/// The exchanges that start at `from` or later.
pub fn exchanges(messages: &[Message], from: usize) -> Vec<Exchange> {
    let is_turn = |position: &usize| {
        messages[*position].is_user_turn() && !without_injected(&messages[*position].text).trim().is_empty()
    };
    let starts: Vec<usize> = (from..messages.len()).filter(is_turn).collect();
    let ends = starts.iter().skip(1).copied().chain([messages.len()]);
    starts.iter().zip(ends).map(|(&start, end)| Exchange::new(messages, start..end)).collect()
}

impl Exchange {
    fn new(messages: &[Message], span: Range<usize>) -> Self {
        let opening = |text: &str| one_line(head(text.trim(), EMBEDDED_CHARACTERS));
        let said = &messages[span.start].text;
        let assistant = || messages[span.clone()].iter().filter(|message| message.role == Role::Assistant);
        let mut texts = assistant().map(|message| message.text.trim()).filter(|text| !text.is_empty());
        let (first, last) = (texts.next(), texts.next_back());
        // "Done." would make any two tasks look alike.
        let replies: Vec<String> = first
            .into_iter()
            .chain(last)
            .map(opening)
            .filter(|reply| !terms(reply).is_empty() || reply.len() > 20)
            .collect();
        let tools: BTreeSet<&str> =
            assistant().flat_map(|message| &message.calls).map(|call| call.name.as_str()).collect();
        let asked = opening(&without_injected(said));
        Self {
            own: split_spoken(said).own,
            ending: tail(last.or(first).unwrap_or(""), 300).to_owned(),
            uses_tools: !tools.is_empty(),
            deeds: assistant().flat_map(|message| &message.calls).flat_map(deeds).collect(),
            asked_terms: terms(&asked),
            reply_terms: replies
                .iter()
                .flat_map(|reply| terms(reply))
                .chain(tools.into_iter().flat_map(identifier_terms))
                .collect(),
            span,
            asked,
            replies,
        }
    }

    /// The texts whose meanings the other methods need.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.asked).chain(&self.replies)
    }

    /// The terms that either side used, each once.
    pub fn terms(&self) -> impl Iterator<Item = &String> {
        self.asked_terms.union(&self.reply_terms)
    }

    pub fn reply_meaning(&self, meanings: &Meanings) -> Vec<f32> {
        blend(self.replies.iter().map(|reply| (meanings.of(reply), 1.0)))
    }

    /// Whether it is a greeting, thanks, a farewell or chatter.
    pub fn is_small_talk(&self, meanings: &Meanings) -> bool {
        let is_like = |example: &String| meanings.similarity(example, &self.asked) > SMALL_TALK_SIMILARITY;
        self.is_greeting()
            || !self.uses_tools && (self.is_farewell() || LANGUAGE.examples.small_talk.iter().any(is_like))
    }

    /// Whether the user only gives thanks or takes leave, and the assistant only returns it.
    fn is_farewell(&self) -> bool {
        let asks = |said: &str| {
            let rest = cues().farewell.strip(cues().preamble.strip(said));
            cues().request.marks(said) || is_order(rest) || said.ends_with(['?', '？'])
        };
        let is_returned = sentences(&self.ending).take(2).all(|said| is_pleasantry(said) || terms(said).len() < 3);
        cues().farewell.marks(&self.asked) && is_returned && !self.awaits_answer() && !sentences(&self.asked).any(asks)
    }

    /// Whether the user has yet to say what they came for.
    pub fn is_greeting(&self) -> bool {
        let only_invites = self.replies.len() <= 1 && self.ending.len() < 80 && cues().invitation.marks(&self.ending);
        !self.uses_tools && (self.asked_terms.is_empty() || only_invites && self.asked_terms.len() < 3)
    }

    /// Whether the assistant ended by waiting for an answer about this task.
    pub fn awaits_answer(&self) -> bool {
        let lines = sentences(&self.ending).collect::<Vec<_>>();
        lines.iter().rev().take(2).any(|sentence| is_question(sentence))
    }
}

/// Whether the assistant asks something about the task at hand.
pub fn is_question(sentence: &str) -> bool {
    // A question mark in code asks nothing.
    let is_marked = sentence.ends_with(['?', '？']) && sentence.matches('`').count().is_multiple_of(2);
    (is_marked || cues().asking.marks(sentence)) && !is_pleasantry(sentence)
}

pub fn is_pleasantry(sentence: &str) -> bool {
    cues().closing.marks(sentence) || cues().invitation.marks(sentence)
}
