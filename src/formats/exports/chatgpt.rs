//! ChatGPT's `conversations.json`: each conversation is a tree, of which the branch to `current_node` was kept.

use std::path::Path;

use serde_json::Value;

use super::{Export, branch};
use crate::domain::conversation::{Conversation, Message, Role};
use crate::domain::origin::Origin;
use crate::domain::pattern::pattern;
use crate::formats::content::{calling, first, said, text, tool_call, tool_name, tool_output};
use crate::formats::json;

pub const EXPORT: Export = Export { keys: &["mapping", "author"], recognises, read };

fn recognises(object: &Value) -> bool {
    let has_author = |node: &Value| node["message"]["author"].is_object();
    object["mapping"]
        .as_object()
        .is_some_and(|nodes| object.get("current_node").is_some() || nodes.values().any(has_author))
}

fn read(object: Value, _: &Path) -> Result<Conversation, String> {
    let nodes = object["mapping"].as_object().ok_or(r#"the conversation has no "mapping" of messages"#)?;
    let nodes = nodes.iter().map(|(id, node)| (id.as_str(), node));
    let (kept, left) =
        branch(nodes, "parent", &object["current_node"], |node| json::time(&node["message"]["create_time"]));
    Ok(Conversation {
        id: json::label(first(&object, &["conversation_id", "id"])).unwrap_or_default(),
        project: None,
        started_at: json::time(&object["create_time"]),
        messages: kept.into_iter().filter_map(|node| message(&node["message"])).collect(),
        origin: Origin::abandoning(left.into_iter().filter_map(|node| message(&node["message"]))),
    })
}

fn message(source: &Value) -> Option<Message> {
    let (content, metadata) = (&source["content"], &source["metadata"]);
    let words = text(first(content, &["parts", "text", "result"]));
    let is_hidden =
        metadata["is_visually_hidden_from_conversation"] == true || metadata["is_user_system_message"] == true;
    let is_call = source["recipient"].as_str().is_some_and(|recipient| recipient != "all");
    match source["author"]["role"].as_str()? {
        "tool" => Some(tool_output(tool_name(&source["author"]["name"]), &words.into(), false)),
        "assistant" if is_call => Some(calling(tool_call(&source["recipient"], &words.into()))),
        // Citations are written with private characters around them.
        "assistant" if !is_hidden => {
            said(Role::Assistant, &pattern!("\u{E200}[^\u{E200}\u{E201}]*\u{E201}").replace_all(&words, ""))
        }
        "user" if !is_hidden => said(Role::User, &words),
        _ => said(Role::System, &words),
    }
}
