//! Gemini CLI's `~/.gemini/tmp/*/chats/`: one object, or a header followed by messages and changes to them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde_json::Value;

use super::injected::Host;
use super::{Agent, Log, Transcript};
use crate::domain::conversation::{Message, Role};
use crate::domain::origin::Place;
use crate::formats::content::{attachment, calling, first, kind, list, said, text, tool_call, tool_name, tool_output};
use crate::formats::json;

pub const AGENT: Agent = Agent { recognises, open };

const MAX_PATH_BYTES: u64 = 4096;

fn recognises(record: &Value) -> bool {
    let has_typed_messages = matches!(kind(&record["messages"][0]), "user" | "gemini" | "info");
    record["sessionId"].is_string() && (record["projectHash"].is_string() || has_typed_messages)
}

fn open(path: &Path) -> Box<dyn Log> {
    let mut transcript = Transcript::default();
    // The log has only a hash of its directory. The directory itself is in a file beside `chats`.
    let marker =
        path.ancestors().find(|folder| folder.ends_with("chats")).map(|chats| chats.with_file_name(".project_root"));
    let read = |marker| io::read_to_string(File::open(marker).ok()?.take(MAX_PATH_BYTES)).ok();
    transcript.note(&marker.filter(|marker| marker.is_file()).and_then(read).into(), &Value::Null);
    Box::new(Gemini { transcript, stem: path.file_stem().unwrap_or_default().to_string_lossy().into() })
}

struct Gemini {
    transcript: Transcript,
    stem: String,
}

impl Log for Gemini {
    fn add(&mut self, record: &Value) {
        let transcript = &mut self.transcript;
        if let Some(session) = json::label(&record["sessionId"]).filter(|_| transcript.id.is_none()) {
            transcript.clue = json::label(&record["projectHash"]).map(Place::Hash);
            transcript.is_delegated = record["kind"] == "subagent";
            let may_be_parents = transcript.is_delegated && session != self.stem;
            transcript.id = Some(if may_be_parents { format!("{session}.{}", self.stem) } else { session });
        }
        transcript.note(&Value::Null, first(record, &["startTime", "timestamp"]));
        if let Some(position) = transcript.position(&record["$rewindTo"]) {
            transcript.rewind(position);
        }
        for id in list(&record["$patch"]["removeIds"]) {
            transcript.put(id, &Value::Null, Vec::new());
        }
        let history = &record.get("$set").unwrap_or(record)["messages"];
        if history.is_array() {
            transcript.clear();
        }
        for entry in list(history).iter().chain([record]).filter(|entry| !kind(entry).is_empty()) {
            transcript.put(&entry["id"], &Value::Null, messages(entry));
        }
    }

    fn transcript(&mut self) -> &mut Transcript {
        &mut self.transcript
    }
}

fn messages(entry: &Value) -> Vec<Message> {
    let content = text(&entry["content"]);
    match kind(entry) {
        "user" => {
            let (prompt, files) = content.split_once("--- Content from referenced files ---").unwrap_or((&content, ""));
            // The content of a custom command is its expansion. What was typed is kept for display.
            let displayed = text(&entry["displayContent"]);
            let mut messages = Host::Gemini.user_messages(if displayed.is_empty() { prompt } else { &displayed });
            messages.extend(attachment(files));
            messages
        }
        "gemini" | "model" => said(Role::Assistant, &content)
            .into_iter()
            .chain(list(&entry["toolCalls"]).iter().flat_map(exchange))
            .collect(),
        _ => Vec::new(),
    }
}

fn exchange(call: &Value) -> impl Iterator<Item = Message> {
    let response = &call["result"][0]["functionResponse"]["response"];
    let output = [&response["output"], &response["error"], &call["resultDisplay"], &call["result"]];
    let has_failed = matches!(call["status"].as_str(), Some("error" | "cancelled"));
    let output = output.into_iter().find(|output| !output.is_null());
    let output = output.map(|output| tool_output(tool_name(&call["name"]), output, has_failed));
    [calling(tool_call(&call["name"], &call["args"]))].into_iter().chain(output)
}
