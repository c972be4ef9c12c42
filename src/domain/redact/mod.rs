//! Removes secrets from text before it is stored or sent.

mod conversation;
mod secrets;
#[cfg(test)]
mod tests;
mod trace;

use std::borrow::Cow;
use std::ops::Range;

pub use conversation::{redact_conversation, redact_further_turns};
use secrets::Secret;
pub(super) use secrets::find_secrets;
pub use secrets::{prepare, secret_in_id};
pub use trace::Trace;

use super::error::{Error, Result};

pub const REDACTED: &str = "[REDACTED]";

/// Removing one secret can lay bare the next, as with two card numbers that share a separator.
const MAX_PASSES: usize = 4;

/// Redacting the result again changes nothing.
pub fn redact(text: &str) -> Cow<'_, str> {
    redact_noting(text, &mut |_, _| {})
}

/// For an id that its caller will ask for again, and that can therefore not be changed.
pub fn require_no_secret(id: &str, whose: &str) -> Result<()> {
    secret_in_id(id).map_or(Ok(()), |kind| {
        Err(Error::invalid(format!("the {whose} id holds what looks like a secret ({kind}), and ids are stored"))
            .with_hint("Give another id, such as a hash of this one."))
    })
}

/// Tells `note` of each secret and its text.
fn redact_noting<'a>(text: &'a str, note: &mut dyn FnMut(&Secret, &str)) -> Cow<'a, str> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MAX_PASSES {
        let secrets = find_secrets(&text);
        secrets.iter().for_each(|secret| note(secret, &text[secret.range.clone()]));
        match blank_out(&text, secrets.into_iter().map(|secret| secret.range).collect()) {
            Some(redacted) => text = Cow::Owned(redacted),
            None => break,
        }
    }
    text
}

/// `None` when there is nothing to remove. Ranges that overlap share one mark.
fn blank_out(text: &str, mut ranges: Vec<Range<usize>>) -> Option<String> {
    if ranges.is_empty() {
        return None;
    }
    ranges.sort_by_key(|range| range.start);
    let mut redacted = String::with_capacity(text.len());
    let mut done = 0;
    for range in ranges {
        if range.start >= done {
            redacted.extend([&text[done..range.start], REDACTED]);
        }
        done = done.max(range.end);
    }
    Some(redacted + &text[done..])
}
