//! OpenCode's sessions. Its export, its folder and its database hold the same session, message and part objects.

pub mod database;
pub mod folder;

use std::path::Path;

use serde_json::Value;

use super::Transcript;
use super::injected::Host;
use crate::domain::conversation::{Message, Role};
use crate::formats::content::{attachment, calling, first, kind, list, said, text, tool_call, tool_name, tool_output};
use crate::formats::exports::Export;
use crate::formats::json;

pub const EXPORT: Export = Export {
    keys: &["messages", "info", "parts"],
    recognises: |object| object["info"]["id"].is_string() && object["messages"].is_array(),
    read: |object, path: &Path| {
        if !object["messages"].is_array() {
            return Err(r#"the object has no "messages" array"#.into());
        }
        let mut session = Session::new(&object["info"]);
        for message in list(&object["messages"]) {
            session.add(message.get("info").unwrap_or(message), list(&message["parts"]));
        }
        Ok(session.transcript.into_conversation(path))
    },
};

struct Session {
    transcript: Transcript,
    /// The user undid this message and all after it.
    reverted_from: Option<String>,
    is_reverted: bool,
}

impl Session {
    fn new(info: &Value) -> Self {
        let mut transcript = Transcript::default();
        transcript.id = json::label(&info["id"]);
        transcript.is_delegated = info["parentID"].is_string();
        transcript.note(&info["directory"], &info["time"]["created"]);
        Self { transcript, reverted_from: json::label(&info["revert"]["messageID"]), is_reverted: false }
    }

    /// The second version has a `type` where the first has a `role`, and keeps a message's parts inside it.
    fn add(&mut self, message: &Value, parts: &[Value]) {
        self.is_reverted |= self.reverted_from.as_ref().is_some_and(|id| message["id"] == **id);
        if self.is_reverted {
            return;
        }
        self.transcript.note(&message["path"]["cwd"], &message["time"]["created"]);
        let parts = parts.iter().chain(list(&message["content"]));
        self.transcript.push(match first(message, &["role", "type"]).as_str() {
            Some("user") => {
                let texts = parts.filter(|part| kind(part) == "text" && part["ignored"] != true).chain([message]);
                let (added, typed): (Vec<_>, Vec<_>) = texts.partition(|part| part["synthetic"] == true);
                let joined = |parts: Vec<&Value>| parts.into_iter().map(text).collect::<Vec<_>>().join("\n");
                Host::OpenCode.user_messages(&joined(typed)).into_iter().chain(attachment(&joined(added))).collect()
            }
            // A summary stands for earlier messages, which are still there.
            Some("assistant") if message["summary"] != true => parts.flat_map(assistant_part).collect(),
            _ => Vec::new(),
        });
    }
}

fn assistant_part(part: &Value) -> Vec<Message> {
    let (name, state) = (first(part, &["tool", "name"]), &part["state"]);
    match kind(part) {
        "text" => said(Role::Assistant, &text(part)).into_iter().collect(),
        "tool" => {
            let output = state["error"].get("message").unwrap_or(first(state, &["error", "output", "content"]));
            let has_failed =
                state["status"] == "error" || state["metadata"]["exit"].as_i64().is_some_and(|code| code != 0);
            let output = (!output.is_null()).then(|| tool_output(tool_name(name), output, has_failed));
            [calling(tool_call(name, &state["input"]))].into_iter().chain(output).collect()
        }
        _ => Vec::new(),
    }
}
