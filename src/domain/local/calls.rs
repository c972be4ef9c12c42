//! Tells an agent's work from its looking around, and turns the work into lessons.

use serde_json::{Map, Value};

use super::lessons::Observer;
use crate::domain::atom::{Lesson, LessonKind, Subject};
use crate::domain::conversation::{Message, Role, ToolCall};
use crate::domain::pattern::pattern;
use crate::domain::redact::REDACTED;
use crate::domain::routine::{command_deed, file_deed};
use crate::domain::text::language::cues;
use crate::domain::text::one_off::mask_identifiers;
use crate::domain::text::{head, one_line, shell};

/// An agent's parallel calls, and their results, each fit in this many messages.
const PARALLEL_CALLS: usize = 32;

/// What a call did, apart from looking around.
enum Act {
    Command(String),
    File(String),
    Other(Map<String, Value>),
}

fn acts(call: &ToolCall) -> Vec<Act> {
    if let Some(line) = shell::command_line(call) {
        let is_step =
            |command: &String| !shell::only_browses(command) && command.len() <= 600 && !command.contains('`');
        return shell::commands(&line).into_iter().filter(is_step).map(Act::Command).collect();
    }
    if cues().housekeeping.marks(&call.name) {
        return Vec::new();
    }
    if call.name.ends_with("patch") {
        let files = pattern!(r#"\*\*\* (?:Add|Update) File: ([^\n"]+?)(?:\\n|\n)"#).captures_iter(&call.arguments);
        return files.map(|file| Act::File(file[1].to_owned())).collect();
    }
    let arguments: Map<String, Value> = serde_json::from_str(&call.arguments).unwrap_or_default();
    vec![argument(&arguments, &["path", "file_path", "filePath", "file"]).map_or(Act::Other(arguments), Act::File)]
}

fn argument(arguments: &Map<String, Value>, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| arguments.get(*name)?.as_str()).map(one_line)
}

/// The commands that a call ran and the files that it changed, in the form in which tasks are compared.
pub fn deeds(call: &ToolCall) -> impl Iterator<Item = String> {
    acts(call).into_iter().filter_map(|act| match act {
        Act::Command(command) => command_deed(&command),
        Act::File(path) => Some(file_deed(&path)),
        Act::Other(_) => None,
    })
}

/// The result of the only call in a message. Calls that are made together are answered in their order.
fn result(messages: &[Message], position: usize) -> Option<&Message> {
    let calls = |message: &&Message| message.calls.len() == 1;
    let earlier = messages[..position].iter().rev().take(PARALLEL_CALLS).take_while(calls).count();
    let later = messages[position..].iter().take(PARALLEL_CALLS).take_while(calls).count();
    messages.get(position + later + earlier).filter(|message| later > 0 && message.role == Role::Tool)
}

/// Whether the call in this message failed, or the user did not allow it.
pub fn has_failed(messages: &[Message], position: usize) -> bool {
    result(messages, position).is_some_and(|result| result.text.starts_with("Error"))
}

impl Observer<'_> {
    pub(super) fn call(&self, call: &ToolCall, position: usize) -> Vec<Lesson> {
        let tool_lesson = |subject, quote: &str| {
            let is_own = !self.provenance.imported_text(&format!("{} {}", call.name, head(quote, 400)), position);
            is_own.then(|| Lesson {
                subject: Some(subject),
                ..Lesson::new(LessonKind::ToolCall, &call.name, quote, position)
            })
        };
        let lesson = |act| match act {
            Act::Command(command) => {
                let is_imported = self.provenance.imported_command(&command, position);
                let kind = if is_imported { LessonKind::Imported } else { LessonKind::Command };
                let text = self.one_offs.mask_code(shell::without_trimming(&command)).replace(REDACTED, "<secret>");
                Some(Lesson::new(kind, text, &command, position))
            }
            Act::File(path) => tool_lesson(Subject::File(mask_identifiers(&path)), &path),
            Act::Other(arguments) => {
                let is_sql = |query: &String| pattern!(r"(?i)^(select|with|insert|update|delete)\s").is_match(query);
                match argument(&arguments, &["query", "sql"]).filter(is_sql) {
                    Some(query) => tool_lesson(
                        Subject::Query(self.one_offs.mask_code(head(&query, 2000)).replace('`', "\"")),
                        &query,
                    ),
                    None => tool_lesson(Subject::Arguments(arguments.keys().take(12).cloned().collect()), &call.name),
                }
            }
        };
        acts(call).into_iter().filter_map(lesson).collect()
    }
}
