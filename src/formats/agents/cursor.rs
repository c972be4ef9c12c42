//! Cursor's `~/.cursor/projects/*/agent-transcripts/`, as JSON Lines or as its earlier plain text.

use std::ops::ControlFlow;
use std::path::Path;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::injected::Host;
use super::{Agent, Log, Transcript, is_subagents};
use crate::domain::conversation::Role;
use crate::domain::origin::Place;
use crate::domain::pattern::pattern;
use crate::formats::content::{Tools, by};
use crate::formats::source::Source;
use crate::formats::{Format, Report};

pub const AGENT: Agent = Agent { recognises, open };

pub(in crate::formats) const TEXT_FORMAT: Format = Format {
    name: "Cursor's text transcript",
    claims: |source| pattern!(r"\Auser:\s*\n\s*<").is_match(&source.head) && source.extension == "txt",
    read: read_text,
};

fn recognises(record: &Value) -> bool {
    matches!(record["role"].as_str(), Some("user" | "assistant")) && !record["message"]["content"].is_null()
}

fn open(path: &Path) -> Box<dyn Log> {
    let mut cursor = Cursor::default();
    cursor.transcript.is_delegated = is_subagents(path);
    let project = path.ancestors().find(|folder| folder.ends_with("agent-transcripts")).and_then(Path::parent);
    cursor.transcript.clue = project.and_then(Path::file_name).map(|name| Place::Slug(name.to_string_lossy().into()));
    Box::new(cursor)
}

#[derive(Default)]
struct Cursor {
    transcript: Transcript,
    tools: Tools,
}

impl Log for Cursor {
    fn add(&mut self, record: &Value) {
        let content = &record["message"]["content"];
        self.transcript.note(&Value::Null, &record["timestamp"]);
        self.transcript.push(match record["role"].as_str() {
            Some("user") => self.tools.messages(content, |text| Host::Cursor.user_messages(text)),
            Some("assistant") => self.tools.messages(content, by(Role::Assistant)),
            _ => Vec::new(),
        });
    }

    fn transcript(&mut self) -> &mut Transcript {
        &mut self.transcript
    }
}

fn read_text(source: Source, report: &mut Report) -> ControlFlow<()> {
    let text = match source.into_text() {
        Ok(text) => text.replace("\r\n", "\n"),
        Err((line, cause)) => return report.problem(line, cause),
    };
    let mut log = open(report.path);
    let heading = pattern!(r"(?m)^(?:(user):\s*\n(<)|(assistant):[ \t]*$|\[(Tool call|Tool result|Thinking)\])");
    let starts = heading.find_iter(&text).map(|found| found.start()).chain([text.len()]);
    for section in starts.tuple_windows().map(|(start, end)| &text[start..end]) {
        let (title, body) = section.split_once('\n').unwrap_or((section, ""));
        let (role, content) = match title.split_once("] ").map(|(kind, name)| (kind, name.trim())) {
            Some(("[Tool call", name)) => {
                let fields = body.lines().filter_map(|line| line.strip_prefix("  ")?.split_once(": "));
                let input: Map<_, _> = fields.map(|(key, value)| (key.to_owned(), value.into())).collect();
                ("assistant", json!([{"type": "tool_use", "name": name, "input": input}]))
            }
            Some(("[Tool result", name)) => {
                ("user", json!([{"type": "tool_result", "name": name, "content": body.trim()}]))
            }
            Some(_) => continue,
            None => (title.trim().trim_end_matches(':'), body.into()),
        };
        log.add(&json!({"role": role, "message": {"content": content}}));
    }
    report.transcript(log.finish())
}
