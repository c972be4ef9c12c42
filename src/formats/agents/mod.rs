//! The logs of coding agents: a conversation as a run of records, which may still be growing.

mod claude_code;
mod codex;
pub mod cursor;
mod gemini;
mod injected;
mod openclaw;
pub mod opencode;
mod transcript;

use std::path::Path;

use serde_json::Value;

pub use transcript::{Transcript, is_subagents};

const AGENTS: [Agent; 5] = [claude_code::AGENT, codex::AGENT, gemini::AGENT, openclaw::AGENT, cursor::AGENT];

pub struct Agent {
    /// Whether only this agent writes such a record.
    recognises: fn(&Value) -> bool,
    pub open: fn(&Path) -> Box<dyn Log>,
}

/// A log that is being read. A record of an unknown kind is passed over, since agents keep adding kinds.
pub trait Log {
    fn add(&mut self, record: &Value);

    fn transcript(&mut self) -> &mut Transcript;

    fn finish(&mut self) -> Transcript {
        std::mem::take(self.transcript())
    }
}

pub fn recognise(record: &Value) -> Option<&'static Agent> {
    AGENTS.iter().find(|agent| (agent.recognises)(record))
}

/// Beside their logs, agents keep folders of what tools printed. Anyone may have written that, in the form of a chat too.
pub fn holds_tool_output(folder: &Path) -> bool {
    ["tool-results", "agent-tools", "terminals"].iter().any(|name| folder.ends_with(name))
}
