//! Claude Code's `~/.claude/projects/*/*.jsonl`: a tree of records, linked by `parentUuid`.

use std::path::Path;

use serde_json::Value;

use super::injected::user_messages;
use super::{Agent, Log, Transcript};
use crate::domain::conversation::{Message, Role};
use crate::formats::content::{Tools, attachment, by, first, kind, text};
use crate::formats::json;

pub const AGENT: Agent = Agent { recognises, open };

fn recognises(record: &Value) -> bool {
    matches!(kind(record), "user" | "assistant") && !record["message"]["content"].is_null()
}

fn open(path: &Path) -> Box<dyn Log> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().into();
    Box::new(ClaudeCode { stem, ..Default::default() })
}

#[derive(Default)]
struct ClaudeCode {
    stem: String,
    main: Transcript,
    /// A subagent's records. They are the conversation only in a log that has no others.
    sidechain: Transcript,
    has_main: bool,
    tools: Tools,
}

impl Log for ClaudeCode {
    fn add(&mut self, record: &Value) {
        let messages = self.messages(record);
        let is_sidechain = record["isSidechain"] == true;
        if is_sidechain && self.has_main || messages.is_empty() && record["uuid"].is_null() {
            return;
        }
        let transcript = if is_sidechain { &mut self.sidechain } else { &mut self.main };
        if recognises(record) {
            self.has_main |= !is_sidechain;
            let session = json::label(first(record, &["sessionId", "session_id"]));
            if is_sidechain {
                // A subagent's records carry its parent's session id.
                let agent = json::label(&record["agentId"]).unwrap_or_else(|| self.stem.clone());
                transcript.id = session.map(|session| format!("{session}.{agent}"));
                transcript.is_delegated = true;
            } else if session.is_some() && transcript.id.as_ref() != Some(&self.stem) {
                // A resumed log opens with copies of the earlier session's records.
                transcript.id = session;
            }
        }
        transcript.note(&record["cwd"], &record["timestamp"]);
        transcript.put(&record["uuid"], first(record, &["parentUuid", "logicalParentUuid"]), messages);
    }

    fn transcript(&mut self) -> &mut Transcript {
        if self.has_main || !self.sidechain.is_delegated { &mut self.main } else { &mut self.sidechain }
    }
}

impl ClaudeCode {
    fn messages(&mut self, record: &Value) -> Vec<Message> {
        let (content, attached) = (&record["message"]["content"], &record["attachment"]);
        match (kind(record), kind(attached)) {
            ("user", _) if is_typed(record) => self.tools.messages(content, user_messages),
            ("user", _) => self.tools.messages(content, by(Role::System)),
            ("assistant", _) if record["isApiErrorMessage"] == true || record["message"]["model"] == "<synthetic>" => {
                self.tools.messages(content, by(Role::System))
            }
            ("assistant", _) => self.tools.messages(content, by(Role::Assistant)),
            // What the user typed while the assistant was at work.
            ("attachment", "queued_command")
                if is_typed(attached) && attached["commandMode"].as_str().is_none_or(|mode| mode == "prompt") =>
            {
                user_messages(&text(&attached["prompt"]))
            }
            ("attachment", "file") => attachment(&text(&attached["content"]["file"]["content"])).into_iter().collect(),
            _ => Vec::new(),
        }
    }
}

fn is_typed(record: &Value) -> bool {
    ["isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isSynthetic"].iter().all(|flag| record[flag] != true)
        && record["parent_tool_use_id"].is_null()
        && record["origin"]["kind"].as_str().is_none_or(|origin| matches!(origin, "human" | "user" | "cli"))
}
