//! What the release gate asks of a model or an agent: writing cases, answering them and judging the answers.
//!
//! A judge gets its material as JSON, so that no text can pose as another part of the message.

pub mod agent;
pub mod claims;
pub mod judge;
pub mod runner;
pub mod write;

use serde_json::Value;

use super::chat::Prompt;

fn prompt(instructions: &str, material: Value, max_reply_tokens: usize) -> Prompt {
    Prompt { system: instructions.into(), user: material.to_string(), max_reply_tokens }
}

fn one_each(given: usize, wanted: usize, what: &str) -> Result<(), String> {
    (given == wanted).ok_or_else(|| format!("it must have exactly {wanted} {what}, and has {given}"))
}
