//! Turns the content blocks that most formats share into messages.

use std::collections::HashMap;

use itertools::Itertools;
use serde_json::Value;

use super::json;
use crate::domain::conversation::{Message, Role, ToolCall};

/// The words in a string, a block or a list of blocks. Media and reasoning have none.
pub fn text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(text).filter(|text| !text.is_empty()).join("\n"),
        block if block["thought"] == true || matches!(kind(block), "thinking" | "reasoning") => String::new(),
        block => block["text"].as_str().unwrap_or_default().into(),
    }
}

pub fn kind(block: &Value) -> &str {
    block["type"].as_str().unwrap_or_default()
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The first of these fields that is there and not null.
pub fn first<'a>(object: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &object[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

pub fn said(role: Role, text: &str) -> Option<Message> {
    let text = text.trim();
    (!text.is_empty()).then(|| Message::new(role, text))
}

/// A file or a notice that came with a turn. It is marked as a tool's output, since anyone may have written it.
pub fn attachment(text: &str) -> Option<Message> {
    said(Role::Tool, text).map(|message| Message { tool: Some("attachment".into()), ..message })
}

pub fn tool_call(name: &Value, arguments: &Value) -> ToolCall {
    let arguments = match arguments {
        Value::Null => String::new(),
        // JSON inside a string has escapes of its own, which would become NULs when it is parsed.
        Value::String(text) if text.trim_start().starts_with('{') => {
            String::from_utf8_lossy(&json::storable(text.as_bytes())).into_owned()
        }
        Value::String(text) => text.clone(),
        structured => structured.to_string(),
    };
    ToolCall { name: tool_name(name).unwrap_or_else(|| "unnamed".into()), arguments }
}

pub fn tool_name(name: &Value) -> Option<String> {
    json::label(name).map(|name| name.split_whitespace().join(" "))
}

pub fn calling(call: ToolCall) -> Message {
    Message { calls: vec![call], ..Message::new(Role::Assistant, "") }
}

/// A failure opens with "Error", whichever way its format marks one.
pub fn tool_output(tool: Option<String>, output: &Value, has_failed: bool) -> Message {
    let mut text = text(output);
    if text.is_empty() && (output.is_object() || output.is_number()) {
        text = output.to_string();
    }
    if has_failed && !text.starts_with("Error") {
        text.insert_str(0, "Error: ");
    }
    Message { tool, ..Message::new(Role::Tool, text) }
}

/// Remembers each call's tool, because a result names only its call.
#[derive(Default)]
pub struct Tools(HashMap<String, String>);

impl Tools {
    pub fn call(&mut self, id: &Value, name: &Value, arguments: &Value) -> ToolCall {
        let call = tool_call(name, arguments);
        self.0.extend(json::label(id).map(|id| (id, call.name.clone())));
        call
    }

    pub fn name(&self, id: &Value) -> Option<String> {
        self.0.get(&json::label(id)?).cloned()
    }

    /// The messages in a list of text, call and result blocks. `speak` turns the speaker's own text into messages.
    pub fn messages(&mut self, content: &Value, speak: impl Fn(&str) -> Vec<Message>) -> Vec<Message> {
        let blocks = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
        let is_call = |block: &Value| matches!(kind(block), "tool_use" | "toolCall" | "server_tool_use");
        let is_words = |block: &Value| !is_call(block) && kind(block) != "tool_result";
        let mut messages = Vec::new();
        for run in blocks.chunk_by(|one, next| is_words(one) && is_words(next)) {
            let block = &run[0];
            if is_words(block) {
                messages.extend(speak(&run.iter().map(text).filter(|text| !text.is_empty()).join("\n")));
            } else if is_call(block) {
                let call = self.call(&block["id"], &block["name"], first(block, &["input", "arguments"]));
                messages.push(calling(call));
            } else {
                let tool = self.name(&block["tool_use_id"]).or_else(|| tool_name(&block["name"]));
                messages.push(tool_output(tool, &block["content"], block["is_error"] == true));
            }
        }
        messages
    }
}

pub fn by(role: Role) -> impl Fn(&str) -> Vec<Message> {
    move |text| said(role, text).into_iter().collect()
}
