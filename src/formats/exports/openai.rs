//! The plain format: JSON objects of `{"id", "messages"}`, with OpenAI chat messages.

use itertools::Itertools;
use serde_json::Value;

use super::Export;
use crate::domain::conversation::{Conversation, Message, Role, ToolCall};
use crate::domain::origin::Origin;
use crate::formats::content::{Tools, first, tool_name};
use crate::formats::json;

pub const EXPORT: Export =
    Export { keys: &["messages"], recognises: has_chat_messages, read: |object, _| conversation(object) };

fn has_chat_messages(object: &Value) -> bool {
    let has_role = |message: &Value| message.get("role").is_some();
    object["messages"].as_array().is_some_and(|messages| messages.is_empty() || messages.iter().any(has_role))
}

pub fn conversation(mut object: Value) -> Result<Conversation, String> {
    let Value::Array(sources) = take(&mut object, "messages") else {
        return Err(r#"the object has no "messages" array"#.into());
    };
    let mut tools = Tools::default();
    let messages = sources
        .into_iter()
        .enumerate()
        .map(|(index, source)| message(source, &mut tools).map_err(|cause| format!("message {} {cause}", index + 1)));
    let abandoned = object["abandoned"].as_array().into_iter().flatten();
    Ok(Conversation {
        id: json::label(&object["id"]).or_else(|| json::label(&object["conversation_id"])).unwrap_or_default(),
        project: json::label(&object["project"]),
        started_at: json::time(&object["created_at"]),
        messages: messages.try_collect()?,
        origin: Origin::abandoning(abandoned.filter_map(Value::as_str).map(|text| Message::new(Role::User, text))),
    })
}

fn message(mut source: Value, tools: &mut Tools) -> Result<Message, &'static str> {
    let role = match source["role"].as_str().ok_or(r#"has no "role""#)?.trim().to_lowercase().as_str() {
        "system" | "developer" => Role::System,
        "user" | "human" => Role::User,
        "assistant" | "ai" | "model" => Role::Assistant,
        "tool" | "function" => Role::Tool,
        _ => return Err("has an unknown role; use system, developer, user, assistant, tool or function"),
    };
    let text = content_text(take(&mut source, "content")).or_else(|| json::label(&source["refusal"]));
    let mut message = Message::new(role, text.unwrap_or_default());
    message.rating = json::rating(&source["rating"]);
    match role {
        Role::Assistant => {
            let listed = source["tool_calls"].as_array().into_iter().flatten();
            message.calls.extend(listed.chain([&source["function_call"]]).filter_map(|entry| tool_call(entry, tools)));
        }
        Role::Tool => message.tool = tools.name(&source["tool_call_id"]).or_else(|| tool_name(&source["name"])),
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

fn tool_call(entry: &Value, tools: &mut Tools) -> Option<ToolCall> {
    let function = ["function", "custom"].iter().map(|key| &entry[key]).find(|inner| inner.is_object());
    let function = function.or(entry.is_object().then_some(entry))?;
    Some(tools.call(&entry["id"], &function["name"], first(function, &["arguments", "input"])))
}

fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}
