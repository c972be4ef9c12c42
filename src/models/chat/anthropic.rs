//! The wire format of Anthropic's Messages API.

use reqwest::Url;
use serde_json::{Value, json};

use super::Prompt;
use super::dialect::{Dialect, Format};
use super::reply::{Completion, Ending, text_of};
use crate::models::meter::Usage;
use crate::models::service::{below, reported};

/// Providers publish this API's base URL both with and without `/v1`.
pub fn url(base: &Url) -> Url {
    let has_version = base.path().split('/').any(|segment| segment == "v1");
    below(base, if has_version { "/messages" } else { "/v1/messages" })
}

pub fn request(model: &str, prompt: &Prompt, schema: &Value, dialect: Dialect) -> Value {
    let mut body = json!({
        "model": model,
        "max_tokens": prompt.max_reply_tokens,
        "system": [{ "type": "text", "text": prompt.system, "cache_control": { "type": "ephemeral" } }],
        "messages": [{ "role": "user", "content": prompt.user }],
    });
    if dialect.format == Format::Schema {
        body["output_config"] = json!({ "format": { "type": "json_schema", "schema": schema } });
    }
    body
}

pub fn completion(answer: &Value) -> Option<Completion> {
    let ending = match answer["stop_reason"].as_str() {
        Some("refusal") => Ending::Refused,
        Some("max_tokens" | "model_context_window_exceeded") => Ending::OutOfRoom,
        _ => Ending::Finished,
    };
    Some(Completion { text: text_of(answer.get("content")?), ending, usage: usage(&answer["usage"]) })
}

/// Anthropic counts what it reads from its cache, and what it writes there, apart from the input.
fn usage(usage: &Value) -> Option<Usage> {
    let count = |name: &str| reported(&usage[name]).unwrap_or(0);
    let cached_tokens = count("cache_read_input_tokens");
    let prompt_tokens = count("input_tokens") + count("cache_creation_input_tokens") + cached_tokens;
    let completion_tokens = count("output_tokens");
    (prompt_tokens > 0).then_some(Usage { prompt_tokens, cached_tokens, completion_tokens })
}
