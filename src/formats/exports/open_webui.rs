//! Open WebUI's export: a chat, bare or in its database row, whose `history` is a tree.

use std::path::Path;

use serde_json::Value;

use super::{Export, branch};
use crate::domain::conversation::{Conversation, Message, Role};
use crate::domain::origin::Origin;
use crate::domain::pattern::pattern;
use crate::formats::content::{list, said, text};
use crate::formats::json;

pub const EXPORT: Export = Export { keys: &["messages", "history", "childrenIds"], recognises, read };

fn recognises(object: &Value) -> bool {
    chat(object)["history"]["messages"].is_object() || object["chat"]["messages"][0]["role"].is_string()
}

fn chat(object: &Value) -> &Value {
    object.get("chat").unwrap_or(object)
}

fn read(object: Value, _: &Path) -> Result<Conversation, String> {
    let chat = chat(&object);
    let (kept, left) = match chat["history"]["messages"].as_object().filter(|nodes| !nodes.is_empty()) {
        Some(nodes) => {
            let nodes = nodes.iter().map(|(id, node)| (id.as_str(), node));
            branch(nodes, "parentId", &chat["history"]["currentId"], |node| json::time(&node["timestamp"]))
        }
        None => (list(&chat["messages"]).iter().collect(), Vec::new()),
    };
    Ok(Conversation {
        id: json::label(&object["id"]).or_else(|| json::label(&chat["id"])).unwrap_or_default(),
        project: None,
        started_at: json::time(&object["created_at"]).or_else(|| json::time(&chat["timestamp"])),
        messages: kept.into_iter().filter_map(message).collect(),
        origin: Origin::abandoning(left.into_iter().filter_map(message)),
    })
}

fn message(source: &Value) -> Option<Message> {
    let words = text(&source["content"]);
    // Reasoning and tool output are folded into the reply, and are not the assistant's words.
    let folded = pattern!(r#"(?s)<details type="[a-z_]+".*?</details>"#);
    let message = match source["role"].as_str()? {
        "user" => said(Role::User, &words),
        "assistant" => said(Role::Assistant, &folded.replace_all(&words, "")),
        _ => said(Role::System, &words),
    };
    Some(Message { rating: json::rating(&source["annotation"]["details"]["rating"]), ..message? })
}
