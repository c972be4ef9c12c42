//! The model analyst: what it asks a language model, and how the replies become atoms, edits and judgements.
//!
//! Every piece of a user's text goes into a prompt as one line behind a label of ours, so it cannot pose as another.

pub mod draft;
pub mod facet;
pub mod place;
pub mod read;
pub mod replay;
mod transcript;

use schemars::JsonSchema;

use super::chat::schema_text;
use super::meter::estimate_tokens;

/// What a call costs before any material: its instructions and its reply's schema.
fn fixed_tokens<Reply: JsonSchema>(instructions: &str) -> usize {
    estimate_tokens(instructions) + estimate_tokens(&schema_text::<Reply>())
}

/// How many tokens of material and of reply a call may have.
fn room<Reply: JsonSchema>(instructions: &str, context_tokens: usize) -> (usize, usize) {
    let reply = (context_tokens / 4).min(4000);
    // Estimates are rough, and a repair adds to the prompt.
    let material = context_tokens.saturating_sub(fixed_tokens::<Reply>(instructions) + reply) * 3 / 4;
    (material.clamp(200, 12_000), reply)
}
