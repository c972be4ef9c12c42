//! Redacts a whole conversation, where one message can show that text in a later one is secret.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use aho_corasick::AhoCorasick;
use serde_json::Value;

use super::secrets::{Secret, asks_for_secret, find_in_answer, find_in_field, find_secrets, without_punctuation};
use super::{REDACTED, Trace, blank_out, redact, redact_noting};
use crate::domain::conversation::{Conversation, Message, Role};

const MAX_ANSWER_CHARS: usize = 200;
/// Shorter text recurs by chance, and longer text is a key that its pattern finds each time.
const REMEMBERED_BYTES: RangeInclusive<usize> = 4..=256;

/// A message's result depends only on those before it, so a conversation that grows keeps its redacted prefix.
pub fn redact_conversation(conversation: &mut Conversation) {
    redact_further_turns(conversation, &[]);
}

/// For messages whose earlier ones have lost their secrets already. Gives the traces of the secrets that it removed.
pub fn redact_further_turns(conversation: &mut Conversation, earlier: &[Trace]) -> Vec<Trace> {
    // It may be a repository's address, with a token in it.
    conversation.project = conversation.project.as_deref().map(|project| redact(project).into_owned());
    let mut first_seen = remove_recognised(&mut conversation.messages);
    for message in conversation.messages.iter_mut().filter(|_| !earlier.is_empty()) {
        rewrite(message, &mut |_, text| {
            first_seen.extend(earlier.iter().filter_map(|trace| Some((trace.find_in(text)?.to_owned(), 0))));
            None
        });
    }
    // One whose form gives it away needs no trace.
    let is_plain = |secret: &&String| !find_secrets(secret).iter().any(Secret::is_unmistakable);
    let traces = first_seen.keys().filter(is_plain).map(|secret| Trace::of(secret)).collect();
    if !first_seen.is_empty() {
        remove_recurrences(&mut conversation.messages, first_seen);
    }
    traces
}

/// Returns each secret with the index of the message that first gave it away.
fn remove_recognised(messages: &mut [Message]) -> HashMap<String, usize> {
    let mut first_seen = HashMap::new();
    let mut was_asked = false;
    for (index, message) in messages.iter_mut().enumerate() {
        let mut note = |secret: &Secret, text: &str| {
            let text = without_punctuation(text);
            if REMEMBERED_BYTES.contains(&text.len()) && secret.is_secret_anywhere(text) && !REDACTED.contains(text) {
                first_seen.entry(text.to_owned()).or_insert(index);
            }
        };
        rewrite(message, &mut |key, text| {
            if let Some(secret) = key.and_then(|key| find_in_field(key, text)) {
                note(&secret, text);
                return Some(REDACTED.into());
            }
            match redact_noting(text, &mut note) {
                Cow::Owned(redacted) => Some(redacted),
                Cow::Borrowed(_) => None,
            }
        });
        if was_asked && message.role == Role::User && message.text.chars().nth(MAX_ANSWER_CHARS).is_none() {
            let secrets = find_in_answer(&message.text);
            secrets.iter().for_each(|secret| note(secret, &message.text[secret.range.clone()]));
            if let Some(redacted) = blank_out(&message.text, secrets.into_iter().map(|secret| secret.range).collect()) {
                message.text = redacted;
            }
        }
        match message.role {
            Role::Assistant if !message.text.is_empty() => was_asked = asks_for_secret(&message.text),
            Role::User => was_asked = false,
            _ => {}
        }
    }
    first_seen
}

fn remove_recurrences(messages: &mut [Message], first_seen: HashMap<String, usize>) {
    let (secrets, since): (Vec<_>, Vec<_>) = first_seen.into_iter().unzip();
    let finder = AhoCorasick::new(secrets).expect("a conversation is far smaller than the automaton's limit");
    for (index, message) in messages.iter_mut().enumerate() {
        rewrite(message, &mut |_, text| {
            // Overlapping, so that a secret from a later message cannot hide one that is known here.
            let known = finder.find_overlapping_iter(text).filter(|found| since[found.pattern().as_usize()] <= index);
            blank_out(text, known.map(|found| found.range()).filter(|range| stands_alone(text, range)).collect())
        });
    }
}

/// The PIN 1234 is not in the order number 9912345. Longer text does not recur by chance.
fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let is_word = |character: char| character.is_ascii_alphanumeric();
    let is_long = range.len() >= 8 && !text[range.clone()].bytes().all(|byte| byte.is_ascii_alphabetic());
    is_long || !(text[..range.start].ends_with(is_word) || text[range.end..].starts_with(is_word))
}

/// Given the key that a text is the value of, if any, and the text. Returns `None` to leave it.
type Edit<'a> = dyn FnMut(Option<&str>, &str) -> Option<String> + 'a;

/// Edits every text in a message. Arguments that are JSON are edited value by value, and so stay JSON.
fn rewrite(message: &mut Message, edit: &mut Edit) {
    let names = message.calls.iter_mut().map(|call| &mut call.name).chain(&mut message.tool);
    for text in [&mut message.text].into_iter().chain(names) {
        if let Some(edited) = edit(None, text) {
            *text = edited;
        }
    }
    for call in &mut message.calls {
        let edited = match serde_json::from_str(&call.arguments) {
            Ok(mut value) => rewrite_json(None, &mut value, edit).then(|| value.to_string()),
            Err(_) => edit(None, &call.arguments),
        };
        if let Some(arguments) = edited {
            call.arguments = arguments;
        }
    }
}

/// Returns whether anything changed.
fn rewrite_json(key: Option<&str>, value: &mut Value, edit: &mut Edit) -> bool {
    let mut changed = false;
    let edited = match value {
        Value::String(text) => edit(key, text),
        Value::Number(number) => edit(key, &number.to_string()),
        Value::Array(items) => {
            let mut flag = None;
            for item in items {
                changed |= rewrite_json(flag.as_deref().or(key), item, edit);
                flag = item.as_str().filter(|word| word.starts_with("--")).map(str::to_owned);
            }
            None
        }
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                let edited_key = edit(None, &key);
                changed |= rewrite_json(Some(&key), &mut field, edit) | edited_key.is_some();
                fields.insert(edited_key.unwrap_or(key), field);
            }
            None
        }
        Value::Null | Value::Bool(_) => None,
    };
    edited.map(|text| *value = Value::String(text)).is_some() || changed
}
