//! Claude.ai's `conversations.json`. A later export links each message to its parent, and keeps edited branches.

use std::path::Path;

use serde_json::Value;

use super::{Export, branch};
use crate::domain::conversation::{Conversation, Message, Role};
use crate::domain::origin::Origin;
use crate::formats::content::{Tools, attachment, by, first, list, text};
use crate::formats::json;

pub const EXPORT: Export =
    Export { keys: &["chat_messages"], recognises: |object| object["chat_messages"].is_array(), read };

const PARENT: &str = "parent_message_uuid";

fn read(object: Value, _: &Path) -> Result<Conversation, String> {
    let all = object["chat_messages"].as_array().ok_or(r#"the conversation has no "chat_messages" array"#)?;
    let (kept, left) =
        if all.len() > 1 && all[1..].iter().all(|source| source[PARENT].is_string() && source["uuid"].is_string()) {
            let nodes = all.iter().filter_map(|source| Some((source["uuid"].as_str()?, source)));
            branch(nodes, PARENT, &object["current_leaf_message_uuid"], |source| json::time(&source["created_at"]))
        } else {
            (all.iter().collect(), Vec::new())
        };
    Ok(Conversation {
        id: json::label(first(&object, &["uuid", "id"])).unwrap_or_default(),
        project: None,
        started_at: json::time(&object["created_at"]),
        messages: messages(kept),
        origin: Origin::abandoning(messages(left)),
    })
}

fn messages(sources: Vec<&Value>) -> Vec<Message> {
    let (mut tools, mut messages) = (Tools::default(), Vec::new());
    for source in sources {
        let role = match first(source, &["sender", "role"]).as_str() {
            Some("human" | "user") => Role::User,
            Some("assistant") => Role::Assistant,
            _ => Role::System,
        };
        let blocks = tools.messages(&source["content"], by(role));
        messages.extend(if blocks.is_empty() { by(role)(&text(&source["text"])) } else { blocks });
        messages.extend(
            list(&source["attachments"]).iter().filter_map(|file| attachment(&text(&file["extracted_content"]))),
        );
    }
    messages
}
