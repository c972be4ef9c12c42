//! Codex's `~/.codex/sessions/**/rollout-*.jsonl`, which records most messages twice: as an item and as an event.

use serde_json::{Value, json};

use super::injected::Host;
use super::{Agent, Log, Transcript};
use crate::domain::conversation::{Message, Role};
use crate::domain::pattern::pattern;
use crate::formats::content::{Tools, by, calling, first, kind, list, text, tool_name, tool_output};
use crate::formats::json;

pub const AGENT: Agent = Agent { recognises, open: |_| Box::<Codex>::default() };

fn recognises(record: &Value) -> bool {
    matches!(kind(record), "session_meta" | "response_item" | "event_msg") && record["payload"].is_object()
        || is_bare_header(record)
        || kind(record) == "message" && kind(&record["content"][0]) == "input_text"
}

/// Early versions wrote the header and the items with no envelope.
fn is_bare_header(record: &Value) -> bool {
    let is_header_key = |key: &String| matches!(key.as_str(), "id" | "timestamp" | "instructions" | "git");
    record.get("instructions").is_some()
        && record["timestamp"].is_string()
        && record.as_object().is_some_and(|fields| fields.keys().all(is_header_key))
}

fn is_prompted_by_program(header: &Value) -> bool {
    header["source"].get("subagent").is_some()
        || header["source"] == "mcp"
        || header["originator"].as_str().is_some_and(|originator| originator.starts_with("codex_sdk"))
}

#[derive(Clone, Copy, PartialEq)]
enum Channel {
    Item,
    Event,
}

#[derive(Default)]
struct Codex {
    transcript: Transcript,
    tools: Tools,
    /// The last thing said, until its copy has come on the other channel.
    unpaired: Option<(Channel, Message)>,
}

impl Log for Codex {
    fn add(&mut self, record: &Value) {
        let payload = record.get("payload").unwrap_or(record);
        self.transcript.note(&payload["cwd"], &record["timestamp"]);
        if kind(record) == "session_meta" || is_bare_header(record) {
            // A fork repeats its parent's header after its own.
            if self.transcript.id.is_none() {
                self.transcript.id = json::label(&payload["id"]);
                self.transcript.is_delegated = is_prompted_by_program(payload);
            }
        } else if kind(record) == "event_msg" {
            self.event(payload);
        } else {
            self.item(payload);
        }
    }

    fn transcript(&mut self) -> &mut Transcript {
        &mut self.transcript
    }
}

impl Codex {
    fn event(&mut self, event: &Value) {
        let item = &event["item"];
        match (kind(event), kind(item)) {
            ("user_message", _) => self.say(Channel::Event, Host::Codex.user_messages(&text(&event["message"]))),
            ("agent_message", _) => self.say(Channel::Event, by(Role::Assistant)(&text(&event["message"]))),
            ("item_completed", "UserMessage") => {
                self.say(Channel::Event, Host::Codex.user_messages(&text(&item["content"])))
            }
            ("item_completed", "AgentMessage") => {
                self.say(Channel::Event, by(Role::Assistant)(&text(&item["content"])))
            }
            // A command that a script ran has no call of its own.
            ("item_completed", "CommandExecution") if self.tools.name(&item["id"]).is_none() => {
                let call = self.tools.call(&item["id"], &json!("shell"), &json!({"command": item["command"]}));
                let has_failed = item["exit_code"].as_i64().is_some_and(|code| code != 0);
                let output = tool_output(Some(call.name.clone()), &item["aggregated_output"], has_failed);
                self.transcript.push(vec![calling(call), output]);
            }
            ("thread_rolled_back", _) => {
                self.transcript.undo_turns(event["num_turns"].as_u64().unwrap_or(0) as usize);
                self.unpaired = None;
            }
            _ => {}
        }
    }

    fn item(&mut self, item: &Value) {
        let id = first(item, &["call_id", "id"]);
        match (kind(item), item["role"].as_str()) {
            ("message", Some("user")) => self.say(Channel::Item, prompt(&item["content"])),
            ("message", Some("assistant")) => self.say(Channel::Item, by(Role::Assistant)(&text(&item["content"]))),
            ("function_call" | "custom_tool_call" | "tool_call" | "local_shell_call" | "web_search_call", _) => {
                let name =
                    [&item["name"], &item["function"]["name"], &item["type"]].into_iter().find(|name| name.is_string());
                let arguments = first(item, &["arguments", "input", "action"]);
                self.transcript.push(vec![calling(self.tools.call(id, name.unwrap_or_default(), arguments))]);
            }
            ("function_call_output" | "custom_tool_call_output" | "tool_result", _) => {
                let tool = self.tools.name(id).or_else(|| tool_name(&item["name"]));
                let output = first(item, &["output", "result"]);
                let status =
                    pattern!(r#"(?m)\A(?:.*\n){0,3}?(Process exited with code|Exit code:) [1-9]|"exit_code": ?[1-9]"#);
                let has_failed = output.as_str().is_some_and(|output| status.is_match(output));
                self.transcript.push(vec![tool_output(tool, output.get("output").unwrap_or(output), has_failed)]);
            }
            _ => {}
        }
    }

    fn say(&mut self, channel: Channel, messages: Vec<Message>) {
        if let Some(spoken) = messages.first().filter(|first| matches!(first.role, Role::User | Role::Assistant)) {
            let words = |message: &Message| message.text.split_whitespace().collect::<String>();
            let is_copy = self.unpaired.take().is_some_and(|(other, earlier)| {
                let (earlier_words, words) = (words(&earlier), words(spoken));
                other != channel
                    && earlier.role == spoken.role
                    && (earlier_words.contains(&words) || words.contains(&earlier_words))
            });
            if is_copy {
                return;
            }
            self.unpaired = Some((channel, spoken.clone()));
        }
        self.transcript.push(messages);
    }
}

/// Codex gives the model its context as parts of user messages, each within a tag.
fn prompt(content: &Value) -> Vec<Message> {
    let tagged = pattern!(
        r"(?s)\A\s*(<[a-z]+[_ ][^<>]*>.*</[a-z]+[_ ][^<>]*>|</?image[^<>]*>|# AGENTS\.md instructions.*)\s*\z"
    );
    let parts = if content.is_array() { list(content).iter().map(text).collect() } else { vec![text(content)] };
    let (context, typed): (Vec<_>, Vec<_>) = parts.into_iter().partition(|part| tagged.is_match(part));
    [Host::Codex.user_messages(&typed.join("\n")), by(Role::System)(&context.join("\n"))].concat()
}
