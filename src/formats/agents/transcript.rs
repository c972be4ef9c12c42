//! Collects a log's entries, and gives the conversation on their active branch.

use std::collections::HashMap;
use std::path::Path;

use chrono::{DateTime, Utc};
use serde_json::Value;
use uuid::Uuid;

use crate::domain::conversation::{Conversation, Message, Role};
use crate::domain::loaded_skills::slash_command;
use crate::domain::origin::{Origin, Place};
use crate::domain::pattern::pattern;
use crate::formats::json;
use crate::formats::limits::{MAX_CONVERSATION_BYTES, bytes_in};
use crate::formats::project::project_of;

#[derive(Default)]
pub struct Transcript {
    pub id: Option<String>,
    /// Another agent wrote the prompts.
    pub is_delegated: bool,
    /// What stands for the directory in a log that does not name it.
    pub clue: Option<Place>,
    directory: Option<String>,
    started_at: Option<DateTime<Utc>>,
    entries: Vec<Entry>,
    positions: HashMap<String, usize>,
    undone: Vec<Message>,
    bytes: usize,
}

struct Entry {
    id: Option<String>,
    parent: Option<usize>,
    messages: Vec<Message>,
}

impl Entry {
    /// Words that come with a tool's result start no branch.
    fn is_turn(&self) -> bool {
        self.messages.iter().any(Message::is_user_turn) && self.messages[0].role != Role::Tool
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.id.as_ref().map_or(0, String::len) + self.messages.iter().map(bytes_in).sum::<usize>()
    }
}

pub fn is_subagents(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("subagents"))
}

impl Transcript {
    /// Keeps the first of each, because an agent may change its directory as it works.
    pub fn note(&mut self, directory: &Value, time: &Value) {
        self.directory = self.directory.take().or_else(|| json::label(directory));
        self.started_at = self.started_at.or_else(|| json::time(time));
    }

    pub fn push(&mut self, messages: Vec<Message>) {
        if !messages.is_empty() {
            self.put(&Value::Null, &Value::Null, messages);
        }
    }

    /// An id that comes again revises its entry. An entry whose parent is unknown follows the one before it.
    pub fn put(&mut self, id: &Value, parent: &Value, messages: Vec<Message>) {
        let mut entry = Entry { id: json::label(id), parent: None, messages };
        self.bytes += entry.bytes();
        if let Some(position) = self.position(id) {
            entry.parent = self.entries[position].parent;
            self.bytes -= std::mem::replace(&mut self.entries[position], entry).bytes();
        } else {
            entry.parent = self.position(parent).or(self.entries.len().checked_sub(1));
            self.positions.extend(entry.id.clone().map(|id| (id, self.entries.len())));
            self.entries.push(entry);
        }
    }

    pub fn position(&self, id: &Value) -> Option<usize> {
        self.positions.get(&json::label(id)?).copied()
    }

    /// The user took back the entries from this position on.
    pub fn rewind(&mut self, position: usize) {
        for entry in self.entries.drain(position..) {
            if let Some(id) = &entry.id {
                self.positions.remove(id);
            }
            self.undone.extend(entry.messages);
        }
    }

    /// For a log that is about to give its whole history anew.
    pub fn clear(&mut self) {
        self.bytes -= self.entries.drain(..).map(|entry| entry.bytes()).sum::<usize>();
        self.positions.clear();
    }

    /// Drops the last turns, with all that followed them.
    pub fn undo_turns(&mut self, count: usize) {
        let turns = self.entries.iter().enumerate().rev().filter(|(_, entry)| entry.is_turn());
        self.rewind(turns.take(count).last().map_or(self.entries.len(), |(position, _)| position));
    }

    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.entries.iter().flat_map(|entry| &entry.messages)
    }

    /// The folder that the clue stands for, if a path in a call leads through it.
    fn directory_in_calls(&self) -> Option<String> {
        let clue = self.clue.as_ref()?;
        let calls = self.messages().flat_map(|message| &message.calls);
        let paths = calls.flat_map(|call| pattern!(r#""(/|[A-Za-z]:\\)[^"]{1,400}"#).find_iter(&call.arguments));
        paths.map(|path| path.as_str()[1..].replace(r"\\", "/")).find_map(|path| {
            Path::new(&path).ancestors().filter_map(Path::to_str).find(|folder| clue.is(folder)).map(str::to_owned)
        })
    }

    pub fn is_too_large(&self) -> bool {
        self.bytes > MAX_CONVERSATION_BYTES
    }

    /// `path` is the log's, and names a conversation that does not name itself.
    pub fn into_conversation(self, path: &Path) -> Conversation {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let directory = self.directory.clone().or_else(|| self.directory_in_calls());
        let (mut messages, left) = by_branch(self.entries);
        let mut is_answered = false;
        for message in messages.iter_mut().rev().filter(|message| message.role != Role::System) {
            // A command such as /model is for the program, and the assistant never sees it.
            let is_local = !is_answered && slash_command(&message.text).is_some();
            is_answered = message.role == Role::Assistant || message.role == Role::Tool && is_answered;
            if message.role == Role::User && (self.is_delegated || is_local) {
                message.role = Role::System;
            }
        }
        Conversation {
            id: self.id.or_else(|| Uuid::parse_str(&stem).is_ok().then(|| stem.into())).unwrap_or_default(),
            project: directory.as_deref().and_then(project_of),
            started_at: self.started_at,
            messages,
            origin: Origin {
                place: Origin::at(directory.as_deref()).place.or(self.clue),
                ..Origin::abandoning(self.undone.into_iter().chain(left))
            },
        }
    }
}

/// The messages on the active branch, and the others.
///
/// Parallel tool calls also fork a log, so a side branch is dropped only from a user's turn on.
fn by_branch(entries: Vec<Entry>) -> (Vec<Message>, Vec<Message>) {
    let mut is_active = vec![false; entries.len()];
    let last_turn = entries.iter().rposition(Entry::is_turn);
    std::iter::successors(last_turn, |&position| entries[position].parent)
        .for_each(|position| is_active[position] = true);
    let mut is_abandoned = Vec::with_capacity(entries.len());
    let (mut kept, mut left) = (Vec::new(), Vec::new());
    for (entry, is_active) in entries.into_iter().zip(is_active) {
        let is_dropped = !is_active && (entry.is_turn() || entry.parent.is_some_and(|parent| is_abandoned[parent]));
        is_abandoned.push(is_dropped);
        let branch = if is_dropped { &mut left } else { &mut kept };
        branch.extend(entry.messages);
    }
    (kept, left)
}
