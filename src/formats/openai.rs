//! The plain format: JSON objects of `{"id", "messages"}`, with OpenAI chat messages.

use std::collections::HashMap;
use std::ops::ControlFlow;

use itertools::Itertools;
use serde_json::Value;

use super::json::{self, Records};
use super::source::Source;
use super::{Format, Report};
use crate::domain::conversation::{Conversation, Message, Role, ToolCall};

pub(super) const FORMAT: Format = Format { name: r#"JSON Lines of {"id", "messages"}"#, claims: json::claims, read };

/// A file that opens with this many records of something else is taken to be unrelated.
const MAX_FOREIGN_RECORDS: usize = 1000;

fn read(source: Source, report: &mut Report) -> ControlFlow<()> {
    // Faults wait here until a record shows that the file is in this format.
    let mut faults = Vec::new();
    let mut is_ours = false;
    for record in Records::new(source.reader) {
        let (line, parsed) = (record.line, record.parse());
        is_ours = is_ours || parsed.as_ref().map_or_else(|_| record.mentions("messages"), has_chat_messages);
        drop(record);
        let outcome = parsed.and_then(|object| conversation(object).map_err(|cause| (line, cause)));
        let found = outcome.map_err(|fault| faults.push(fault));
        if is_ours {
            faults.drain(..).try_for_each(|(line, cause)| report.problem(Some(line), cause))?;
            found.into_iter().try_for_each(|conversation| report.conversation(Some(line), conversation))?;
        } else if faults.len() >= MAX_FOREIGN_RECORDS {
            break;
        }
    }
    ControlFlow::Continue(())
}

fn has_chat_messages(object: &Value) -> bool {
    let has_role = |message: &Value| message.get("role").is_some();
    object["messages"].as_array().is_some_and(|messages| messages.is_empty() || messages.iter().any(has_role))
}

pub(super) fn conversation(mut object: Value) -> Result<Conversation, String> {
    let Value::Array(sources) = take(&mut object, "messages") else {
        return Err(r#"the object has no "messages" array"#.into());
    };
    let mut tools = HashMap::new();
    let messages = sources
        .into_iter()
        .enumerate()
        .map(|(index, source)| message(source, &mut tools).map_err(|cause| format!("message {} {cause}", index + 1)));
    Ok(Conversation {
        id: json::label(&object["id"]).or_else(|| json::label(&object["conversation_id"])).unwrap_or_default(),
        project: json::label(&object["project"]),
        started_at: json::time(&object["created_at"]),
        messages: messages.try_collect()?,
    })
}

/// `tools` holds the tool's name for each call id seen so far.
fn message(mut source: Value, tools: &mut HashMap<String, String>) -> Result<Message, &'static str> {
    let role = match source["role"].as_str().ok_or(r#"has no "role""#)?.trim().to_lowercase().as_str() {
        "system" | "developer" => Role::System,
        "user" | "human" => Role::User,
        "assistant" | "ai" | "model" => Role::Assistant,
        "tool" | "function" => Role::Tool,
        _ => return Err("has an unknown role; use system, developer, user, assistant, tool or function"),
    };
    let text = content_text(take(&mut source, "content")).or_else(|| json::label(&source["refusal"]));
    let mut message = Message::new(role, text.unwrap_or_default());
    let rating = json::number(&source["rating"]).filter(|rating| (1.0..=10.0).contains(rating));
    message.rating = rating.map(|rating| rating.round() as u8);
    match role {
        Role::Assistant => {
            let listed = source["tool_calls"].as_array().into_iter().flatten();
            for entry in listed.chain([&source["function_call"]]) {
                let Some(call) = tool_call(entry) else { continue };
                tools.extend(json::label(&entry["id"]).map(|id| (id, call.name.clone())));
                message.calls.push(call);
            }
        }
        Role::Tool => {
            let called = json::label(&source["tool_call_id"]).and_then(|id| tools.get(&id).cloned());
            message.tool = called.or_else(|| tool_name(&source));
        }
        Role::System | Role::User => {}
    }
    Ok(message)
}

fn content_text(content: Value) -> Option<String> {
    match content {
        Value::Null => None,
        Value::String(text) => Some(text),
        Value::Array(parts) => Some(parts.into_iter().filter_map(content_text).join("\n")),
        mut part => match ["text", "refusal"].into_iter().find(|key| part[key].is_string()) {
            Some(key) => content_text(take(&mut part, key)),
            None if part["type"].as_str().is_some_and(is_wordless_part) => None,
            None => Some(part.to_string()),
        },
    }
}

/// Media, and blocks that the speaker did not say. Any other object is a tool's data, and is kept as JSON.
fn is_wordless_part(kind: &str) -> bool {
    ["text", "image", "audio", "video", "file", "document", "thinking", "reasoning", "tool_"]
        .iter()
        .any(|word| kind.contains(word))
}

fn tool_call(entry: &Value) -> Option<ToolCall> {
    let function = ["function", "custom"].iter().map(|key| &entry[key]).find(|inner| inner.is_object());
    let function = function.or(entry.is_object().then_some(entry))?;
    let arguments = match function.get("arguments").unwrap_or(&function["input"]) {
        Value::Null => String::new(),
        // JSON inside a string has escapes of its own, which would become NULs when it is parsed.
        Value::String(text) if text.trim_start().starts_with('{') => {
            String::from_utf8_lossy(&json::storable(text.as_bytes())).into_owned()
        }
        Value::String(text) => text.clone(),
        structured => structured.to_string(),
    };
    Some(ToolCall { name: tool_name(function).unwrap_or_else(|| "unnamed".into()), arguments })
}

fn tool_name(object: &Value) -> Option<String> {
    json::label(&object["name"]).map(|name| name.split_whitespace().join(" "))
}

fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}
