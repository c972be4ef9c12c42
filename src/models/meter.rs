//! What every call to a model service passes through, to be limited and counted.

use futures::future::BoxFuture;
use uuid::Uuid;

use crate::domain::error::Result;
use crate::domain::settings::Price;

/// One key at one service, for one model, and its limits.
#[derive(Debug, Clone)]
pub struct Account {
    /// A hash, from which the key cannot be had.
    pub id: Uuid,
    pub model: String,
    pub requests_per_minute: u32,
    pub tokens_per_minute: u32,
    pub concurrency: u32,
}

/// The tokens of one HTTP call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    /// Includes `cached_tokens`.
    pub prompt_tokens: i64,
    pub cached_tokens: i64,
    pub completion_tokens: i64,
}

impl Usage {
    pub fn cost(&self, price: &Price) -> f64 {
        let cached = self.cached_tokens as f64 * price.cached.unwrap_or(price.prompt);
        let fresh = (self.prompt_tokens - self.cached_tokens).max(0) as f64 * price.prompt;
        (fresh + cached + self.completion_tokens as f64 * price.completion) / 1e6
    }
}

pub trait Meter: Send + Sync {
    /// Runs `call` once the limits allow it, and notes how it went. `most` is what it is expected to take at worst.
    ///
    /// An error takes the place of the call's own outcome. Without one, `call` must have run.
    fn measure<'a>(
        &'a self,
        account: &'a Account,
        most: Usage,
        call: BoxFuture<'a, Result<Usage>>,
    ) -> BoxFuture<'a, Result<()>>;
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
