//! Counts what calls to a model service cost.

use std::sync::{Mutex, PoisonError};

/// One HTTP call, whether or not it worked.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
pub struct Usage {
    pub model: String,
    /// Includes `cached_tokens`.
    pub prompt_tokens: i64,
    pub cached_tokens: i64,
    pub completion_tokens: i64,
    pub millis: i64,
    /// Whether the service answered. An answer that turns out useless is still paid for.
    pub ok: bool,
}

/// Collects usage until its owner, who knows the user and the stage, stores it.
#[derive(Debug, Default)]
pub struct Meter(Mutex<Vec<Usage>>);

impl Meter {
    pub(super) fn record(&self, usage: Usage) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(usage);
    }

    /// The calls since the last `take`, oldest first.
    pub fn take(&self) -> Vec<Usage> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// A guess that suits common tokenisers: four letters to a token, and more for digits, punctuation and other scripts.
pub fn estimate_tokens(text: &str) -> usize {
    let quarters = |character: char| match character.len_utf8() {
        1 if character.is_ascii_alphabetic() || character == ' ' => 1,
        1 | 2 => 2,
        3 => 4,
        _ => 8,
    };
    text.chars().map(quarters).sum::<usize>().div_ceil(4)
}
