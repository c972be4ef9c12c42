//! The wire format of OpenAI's chat completions, which most other services copy.

use reqwest::Url;
use serde_json::{Value, json};

use super::Prompt;
use super::dialect::{Dialect, Format};
use super::reply::{Completion, Ending, text_of};
use crate::models::meter::Usage;
use crate::models::service::{below, reported};

pub fn url(base: &Url) -> Url {
    below(base, "/chat/completions")
}

/// Sends no temperature, which reasoning models refuse.
pub fn request(model: &str, prompt: &Prompt, schema: &Value, dialect: Dialect) -> Value {
    let limit = if dialect.renames_limit { "max_completion_tokens" } else { "max_tokens" };
    let mut body = json!({
        "model": model,
        "messages": [{ "role": "system", "content": prompt.system }, { "role": "user", "content": prompt.user }],
        limit: prompt.max_reply_tokens,
    });
    body["response_format"] = match dialect.format {
        Format::Schema => {
            json!({ "type": "json_schema", "json_schema": { "name": "reply", "strict": true, "schema": schema } })
        }
        Format::Object => json!({ "type": "json_object" }),
        Format::Text => return body,
    };
    body
}

pub fn completion(answer: &Value) -> Option<Completion> {
    let choice = answer["choices"].get(0)?;
    let message = &choice["message"];
    let ending = match choice["finish_reason"].as_str() {
        _ if message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty()) => Ending::Refused,
        Some("content_filter") => Ending::Refused,
        Some("length") => Ending::OutOfRoom,
        Some("error" | "abort" | "insufficient_system_resource") => Ending::Interrupted,
        _ => Ending::Finished,
    };
    Some(Completion { text: text_of(&message["content"]), ending, usage: usage(&answer["usage"]) })
}

fn usage(usage: &Value) -> Option<Usage> {
    Some(Usage {
        prompt_tokens: reported(&usage["prompt_tokens"]).filter(|&tokens| tokens > 0)?,
        cached_tokens: reported(&usage["prompt_tokens_details"]["cached_tokens"])
            .or(reported(&usage["prompt_cache_hit_tokens"]))
            .unwrap_or(0),
        completion_tokens: reported(&usage["completion_tokens"]).unwrap_or(0),
    })
}
