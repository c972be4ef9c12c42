//! Claude Code's `~/.claude/projects/*/*.jsonl`: a tree of records, linked by `parentUuid`.

use std::path::Path;

use serde_json::Value;

use super::injected::Host;
use super::{Agent, Log, Transcript};
use crate::domain::conversation::{Message, Role};
use crate::formats::content::{Tools, attachment, by, first, kind, list, text};
use crate::formats::json;

pub const AGENT: Agent = Agent { recognises, open };

const REJECTED: &str = "The user doesn't want to proceed with this tool use.";
const USER_SAID: &str = "To tell you how to proceed, the user said:\n";
const WORD_THEIR_OWN_ERRORS: [&str; 8] =
    ["Edit", "MultiEdit", "Write", "NotebookEdit", "Read", "WebFetch", "WebSearch", "ExitPlanMode"];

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
            ("user", _) if is_typed(record) => {
                let mut messages = self.tools.messages(content, |text| Host::ClaudeCode.user_messages(text));
                for correction in list(content).iter().filter_map(|block| self.correction(record, block)) {
                    let is_rejection =
                        |message: &&mut Message| message.role == Role::Tool && message.text.contains(USER_SAID);
                    if let Some(result) = messages.iter_mut().find(is_rejection) {
                        result.text = format!("Error: {REJECTED}");
                    }
                    messages.extend(Host::ClaudeCode.user_messages(&correction));
                }
                messages
            }
            ("user", _) => self.tools.messages(content, by(Role::System)),
            ("assistant", _) if record["isApiErrorMessage"] == true || record["message"]["model"] == "<synthetic>" => {
                self.tools.messages(content, by(Role::System))
            }
            ("assistant", _) => self.tools.messages(content, by(Role::Assistant)),
            // What the user typed while the assistant was at work.
            ("attachment", "queued_command")
                if is_typed(attached)
                    && !is_from_program(record)
                    && attached["commandMode"].as_str().is_none_or(|mode| mode == "prompt") =>
            {
                Host::ClaudeCode.user_messages(&text(&attached["prompt"]))
            }
            ("attachment", "file") => attachment(&text(&attached["content"]["file"]["content"])).into_iter().collect(),
            _ => Vec::new(),
        }
    }

    /// What the user typed on rejecting a call. It comes as the call's error, so it counts only if no tool could have
    /// written that.
    fn correction(&self, record: &Value, block: &Value) -> Option<String> {
        let tool = self.tools.name(&block["tool_use_id"]).filter(|_| block["is_error"] == true)?;
        let version = record["version"].as_str().unwrap_or_default();
        let is_users = match (tool.as_str(), record["toolDenialKind"].as_str()) {
            // The program words this one's rejection itself.
            ("AskUserQuestion", _) => false,
            (_, Some(denial)) => denial == "user-rejected",
            // Later versions put the exit code before a failed command's output.
            ("Bash", None) => !["0.", "1.", "2.0."].iter().any(|early| version.starts_with(early)),
            (tool, None) => WORD_THEIR_OWN_ERRORS.contains(&tool),
        };
        let error = is_users.then(|| text(&block["content"]))?;
        let (notice, said) = error.strip_prefix(REJECTED)?.split_once(USER_SAID)?;
        let said = said.split("\n\nNote: The user's next message").next()?;
        (!notice.contains('\n')).then(|| said.to_owned())
    }
}

fn is_typed(record: &Value) -> bool {
    ["isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isSynthetic"].iter().all(|flag| record[flag] != true)
        && record["parent_tool_use_id"].is_null()
        && !is_from_program(record)
        && record["origin"]["kind"].as_str().is_none_or(|origin| matches!(origin, "human" | "user" | "cli"))
}

/// `sdk-cli` is `claude -p`, which people type too.
fn is_from_program(record: &Value) -> bool {
    record["entrypoint"].as_str().is_some_and(|entry| entry == "mcp" || entry.starts_with("sdk-") && entry != "sdk-cli")
}
