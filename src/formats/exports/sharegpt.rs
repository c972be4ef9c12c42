//! ShareGPT: a list of `{"from", "value"}`, with the tool roles that training sets added to it.

use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use super::Export;
use crate::domain::conversation::{Conversation, Message, Role};
use crate::domain::origin::Origin;
use crate::formats::content::{first, list, text, tool_call, tool_output};
use crate::formats::json;

pub const EXPORT: Export = Export { keys: &["conversations", "from", "value"], recognises, read };

const LISTS: [&str; 4] = ["conversations", "conversation", "items", "messages"];

fn recognises(object: &Value) -> bool {
    let is_turn = |turn: &Value| turn.get("value").is_some() && turn["from"].as_str().and_then(role).is_some();
    list(first(object, &LISTS)).iter().any(is_turn) || first(object, &LISTS[..2])[0]["role"].is_string()
}

fn read(object: Value, _: &Path) -> Result<Conversation, String> {
    let turns = first(&object, &LISTS).as_array().ok_or(r#"the object has no "conversations" array"#)?;
    let messages = turns.iter().enumerate().map(|(index, turn)| {
        message(turn).ok_or_else(|| format!("message {} has an unknown speaker; use human, gpt or system", index + 1))
    });
    Ok(Conversation {
        id: json::label(first(&object, &["id", "conversation_id"])).unwrap_or_default(),
        project: None,
        started_at: json::time(first(&object, &["created_at", "timestamp"])),
        messages: messages.try_collect()?,
        origin: Origin::default(),
    })
}

fn role(speaker: &str) -> Option<Role> {
    match speaker.to_lowercase().as_str() {
        "human" | "user" => Some(Role::User),
        "gpt" | "chatgpt" | "assistant" | "model" | "bing" | "bard" | "function_call" | "tool_call" => {
            Some(Role::Assistant)
        }
        "observation" | "tool" | "function" | "function_response" | "tool_response" => Some(Role::Tool),
        "system" => Some(Role::System),
        _ => None,
    }
}

fn message(turn: &Value) -> Option<Message> {
    let (speaker, value) = (first(turn, &["from", "role"]).as_str()?, first(turn, &["value", "content", "text"]));
    let words = text(value);
    Some(match role(speaker)? {
        Role::Assistant if speaker.ends_with("_call") => {
            let parsed = serde_json::from_slice(&json::storable(words.as_bytes())).unwrap_or_else(|_| value.clone());
            let calls = parsed.as_array().map_or(std::slice::from_ref(&parsed), Vec::as_slice).iter();
            let calls = calls.map(|call| tool_call(&call["name"], call.get("arguments").unwrap_or(call)));
            Message { calls: calls.collect(), ..Message::new(Role::Assistant, "") }
        }
        Role::User if words.trim_start().starts_with("<tool_response>") => tool_output(None, value, false),
        Role::Tool => tool_output(None, value, false),
        role => Message::new(role, words),
    })
}
