//! OpenClaw's `~/.openclaw/agents/*/sessions/*.jsonl`: a header, then a tree of entries linked by `parentId`.

use serde_json::Value;

use super::injected::Host;
use super::{Agent, Log, Transcript};
use crate::domain::conversation::{Message, Role};
use crate::domain::pattern::pattern;
use crate::formats::content::{Tools, attachment, by, kind, tool_name, tool_output};
use crate::formats::json;

pub const AGENT: Agent = Agent { recognises, open: |_| Box::<OpenClaw>::default() };

fn recognises(record: &Value) -> bool {
    kind(record) == "session"
        && record["id"].is_string()
        && record["timestamp"].is_string()
        && record["messages"].is_null()
        || kind(record) == "message" && record["message"]["role"].is_string()
}

#[derive(Default)]
struct OpenClaw {
    transcript: Transcript,
    tools: Tools,
}

impl Log for OpenClaw {
    fn add(&mut self, record: &Value) {
        self.transcript.note(&record["cwd"], &record["timestamp"]);
        if kind(record) == "session" {
            self.transcript.id = self.transcript.id.take().or_else(|| json::label(&record["id"]));
            return;
        }
        let (message, content) = (&record["message"], &record["message"]["content"]);
        let is_from_person = message["provenance"]["kind"].as_str().is_none_or(|origin| origin == "external_user");
        let messages = match message["role"].as_str() {
            Some("user") if is_from_person => self.tools.messages(content, inbound),
            Some("user") => self.tools.messages(content, by(Role::System)),
            // A mirror repeats a reply that was sent to a channel.
            Some("assistant") if message["model"] != "delivery-mirror" => {
                self.tools.messages(content, by(Role::Assistant))
            }
            Some("toolResult") => {
                vec![tool_output(tool_name(&message["toolName"]), content, message["isError"] == true)]
            }
            _ => Vec::new(),
        };
        self.transcript.put(&record["id"], &record["parentId"], messages);
    }

    fn transcript(&mut self) -> &mut Transcript {
        &mut self.transcript
    }
}

/// The gateway wraps a person's message in facts about its channel, and sends prompts of its own the same way.
fn inbound(text: &str) -> Vec<Message> {
    let envelope = pattern!(
        r"(?xm) ^[^\n]*\(untrusted[^\n)]*\):\s*```json(?s:.*?)``` | ^System(\ \(untrusted\))?:\ \[.* | ^\[message_id:.*\]$
        | ^\[media\ attached.* | ^To\ send\ an\ image\ back,.* | ^\[[^\]\n]*\d{4}-\d\d-\d\d[\ T]\d\d:\d\d[^\]\n]*\]"
    );
    let automatic = pattern!(
        r"(?x)^( Read\ HEARTBEAT\.md | \[cron: | \[Subagent\ (Context|Task)\] | \[System\ Message\] | \[Inter-session\ message\]
        | \[OpenClaw\ heartbeat | A\ new\ session\ was\ started\ via | Pre-compaction\ memory\ flush
        | A\ (subagent|background)\ task\ .*\ just\ | A\ scheduled\ reminder\ has\ been | <<<BEGIN_OPENCLAW_INTERNAL
        | OpenClaw\ runtime\ context )"
    );
    let typed = envelope.replace_all(text, "");
    if automatic.is_match(typed.trim_start()) {
        return by(Role::System)(text);
    }
    let quoted: Vec<_> =
        envelope.find_iter(text).map(|found| found.as_str()).filter(|part| part.contains("\"body\"")).collect();
    Host::OpenClaw.user_messages(&typed).into_iter().chain(attachment(&quoted.join("\n"))).collect()
}
