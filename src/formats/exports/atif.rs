//! The Agent Trajectory Interchange Format: numbered steps, each with its calls and their results.

use std::path::Path;

use serde_json::Value;

use super::Export;
use crate::domain::conversation::{Conversation, Message, Role};
use crate::domain::origin::Origin;
use crate::formats::agents::is_subagents;
use crate::formats::content::{Tools, list, text, tool_output};
use crate::formats::json;
use crate::formats::project::project_of;

pub const EXPORT: Export = Export {
    keys: &["steps", "schema_version", "step_id"],
    recognises: |object| object["schema_version"].as_str().is_some_and(|version| version.starts_with("ATIF")),
    read,
};

fn read(object: Value, path: &Path) -> Result<Conversation, String> {
    let steps = object["steps"].as_array().ok_or(r#"the trajectory has no "steps" array"#)?;
    let is_delegated = is_subagents(path);
    let (mut tools, mut messages) = (Tools::default(), Vec::new());
    for step in steps {
        let is_own = step["is_copied_context"] != true && step["extra"]["is_sidechain"] != true;
        let role = match step["source"].as_str() {
            Some("user") if is_own && !is_delegated => Role::User,
            Some("agent") if is_own => Role::Assistant,
            _ => Role::System,
        };
        let calls = list(&step["tool_calls"]).iter().filter(|_| role == Role::Assistant);
        let calls = calls.map(|call| tools.call(&call["tool_call_id"], &call["function_name"], &call["arguments"]));
        messages.push(Message { calls: calls.collect(), ..Message::new(role, text(&step["message"])) });
        let results = list(&step["observation"]["results"]).iter();
        messages.extend(
            results.map(|result| tool_output(tools.name(&result["source_call_id"]), &result["content"], false)),
        );
    }
    // A subagent shares its parent's session id, so it is left to be given one of its own.
    let session = json::label(&object["session_id"]).filter(|_| !is_delegated);
    let extra = &object["agent"]["extra"];
    let directory = extra["cwd"].as_str().or(extra["cwds"][0].as_str());
    Ok(Conversation {
        id: json::label(&object["trajectory_id"]).or(session).unwrap_or_default(),
        project: directory.and_then(project_of),
        started_at: steps.iter().find_map(|step| json::time(&step["timestamp"])),
        messages,
        origin: Origin::at(directory),
    })
}
