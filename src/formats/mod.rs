//! Reads conversations from the files that people have, whatever their format.
//!
//! To add a format, list it in `agents` if it is a log, in `exports` if one JSON object is a conversation, or else here.

mod agents;
mod archive;
mod content;
mod detect;
mod exports;
mod ids;
mod json;
mod limits;
mod project;
pub mod sarif;
pub mod skill_archive;
mod source;
mod to_openai;
mod xskill;

use std::fmt;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;
use walkdir::WalkDir;

use crate::domain::conversation::Conversation;
use crate::domain::error::{Error, Result};
use agents::Transcript;
use agents::opencode::{database, folder};
use exports::openai;
use ids::DerivedIds;
pub use json::{count_values, storable};
pub use limits::{MAX_CONVERSATION_BYTES, MAX_ID_CHARS, MAX_JSON_VALUES, MAX_MESSAGES, MAX_NESTING};
pub use project::{project_here, project_of};
use source::Source;
pub use to_openai::to_openai;
pub use xskill::to_markdown;

/// The first format that claims a file reads it.
const TEXT_FORMATS: [Format; 3] = [xskill::FORMAT, agents::cursor::TEXT_FORMAT, detect::FORMAT];
/// These seek in their file, so they cannot be streamed from a zip.
const FILE_FORMATS: [Format; 2] = [database::FORMAT, archive::FORMAT];

struct Format {
    name: &'static str,
    /// Judges by the file's name and first bytes.
    claims: fn(&Source) -> bool,
    /// Reports nothing when the file turns out to be something else.
    read: fn(Source, &mut Report) -> ControlFlow<()>,
}

/// A line or a file that could not be read. The cause never quotes its text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub path: PathBuf,
    pub line: Option<u64>,
    pub cause: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "{}:{line}: {}", self.path.display(), self.cause),
            None => write!(formatter, "{}: {}", self.path.display(), self.cause),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    Conversation(Conversation),
    Problem(Problem),
    /// An unrelated file met in a folder.
    Skipped(PathBuf),
}

/// Reads one object of the plain format, under an id that the caller gives.
pub fn from_object(id: String, object: serde_json::Value) -> Result<Conversation> {
    check_id(&id)?;
    let conversation = Conversation { id, ..openai::conversation(object).map_err(Error::invalid)? };
    check_limits(&conversation).map(|()| conversation)
}

pub fn check_id(id: &str) -> Result<()> {
    let is_sound = !id.trim().is_empty() && id.chars().count() <= MAX_ID_CHARS;
    is_sound
        .then_some(())
        .ok_or_else(|| Error::invalid(format!("a conversation id has 1 to {MAX_ID_CHARS} characters")))
}

pub fn check_limits(conversation: &Conversation) -> Result<()> {
    let too_long = (conversation.messages.iter().map(limits::bytes_in).sum::<usize>() > MAX_CONVERSATION_BYTES)
        .then(limits::too_many_bytes);
    limits::exceeded_by(conversation).or(too_long).map_or(Ok(()), |cause| Err(Error::too_large(cause)))
}

/// Streams the conversations in `paths` to `each`, until it breaks. A folder is read in the order of its names.
pub fn read_paths(paths: &[PathBuf], each: &mut dyn FnMut(Item) -> ControlFlow<()>) {
    read_wanted(paths, &|_| true, each);
}

/// Like [`read_paths`], but passes over the files and whole folders that are not `wanted`.
pub fn read_wanted(paths: &[PathBuf], wanted: &dyn Fn(&Path) -> bool, each: &mut dyn FnMut(Item) -> ControlFlow<()>) {
    let mut ids = DerivedIds::default();
    let _ = paths.iter().try_for_each(|root| {
        let mut entries = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| wanted(entry.path()));
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let cause =
                        error.io_error().map_or("this link leads to a folder above it".into(), source::unreadable);
                    each(Item::Problem(Problem { path: error.path().unwrap_or(root).into(), line: None, cause }))?;
                    continue;
                }
            };
            let mut report = Report { path: entry.path(), ids: &mut ids, each, is_blank: true, is_recognised: false };
            if entry.file_type().is_dir() {
                if agents::holds_tool_output(entry.path()) {
                    entries.skip_current_dir();
                    each(Item::Skipped(entry.into_path()))?;
                } else if folder::is_session(entry.path()) {
                    entries.skip_current_dir();
                    folder::read(&mut report)?;
                } else if folder::is_parts(entry.path()) {
                    entries.skip_current_dir();
                }
            } else if entry.depth() == 0 || entry.file_type().is_file() {
                read_file(&mut report, entry.depth() == 0)?;
            } else {
                // Opening a pipe or a device could wait forever, so only a named one is read.
                each(Item::Skipped(entry.into_path()))?;
            }
        }
        ControlFlow::Continue(())
    });
}

fn read_file(report: &mut Report, is_named: bool) -> ControlFlow<()> {
    let source = match Source::open(report.path) {
        Ok(source) => source,
        Err(error) => return report.problem(None, source::unreadable(&error)),
    };
    let is_empty = source.is_empty();
    let needs_file = FILE_FORMATS.iter().any(|format| (format.claims)(&source));
    report.read(source, if needs_file { &FILE_FORMATS } else { &TEXT_FORMATS })?;
    if !report.is_blank {
        ControlFlow::Continue(())
    } else if !is_named || report.is_recognised {
        (report.each)(Item::Skipped(report.path.into()))
    } else if is_empty {
        report.problem(None, "the file is empty")
    } else {
        let known = TEXT_FORMATS.iter().chain(&FILE_FORMATS).map(|format| format.name).join("; ");
        report.problem(None, format!("no conversation in a known format ({known})"))
    }
}

/// Where a reader puts what it finds in one file. The rules that hold for every format apply here.
struct Report<'a> {
    path: &'a Path,
    ids: &'a mut DerivedIds,
    each: &'a mut dyn FnMut(Item) -> ControlFlow<()>,
    is_blank: bool,
    /// The file is an agent's log, though nothing may have been said in it yet.
    is_recognised: bool,
}

impl Report<'_> {
    fn read(&mut self, source: Source, formats: &[Format]) -> ControlFlow<()> {
        let format = formats.iter().find(|format| !source.is_empty() && (format.claims)(&source));
        format.map_or(ControlFlow::Continue(()), |format| (format.read)(source, self))
    }

    /// Reports on a file that is a part of this one.
    fn within(&mut self, path: &Path, read: impl FnOnce(&mut Report) -> ControlFlow<()>) -> ControlFlow<()> {
        let mut part = Report { path, ids: self.ids, each: self.each, is_blank: true, is_recognised: false };
        let flow = read(&mut part);
        self.is_blank &= part.is_blank;
        flow
    }

    fn transcript(&mut self, transcript: Transcript) -> ControlFlow<()> {
        self.is_recognised = true;
        let conversation = transcript.into_conversation(self.path);
        if conversation.messages.is_empty() { ControlFlow::Continue(()) } else { self.conversation(None, conversation) }
    }

    /// A conversation with an empty id is given one.
    fn conversation(&mut self, line: Option<u64>, mut conversation: Conversation) -> ControlFlow<()> {
        if conversation.origin.is_eval_run() {
            self.is_recognised = true;
            return ControlFlow::Continue(());
        }
        if let Some(cause) = limits::exceeded_by(&conversation) {
            return self.problem(line, cause);
        }
        if conversation.id.is_empty() {
            conversation.id = self.ids.next(self.path, &conversation);
        }
        self.is_blank = false;
        (self.each)(Item::Conversation(conversation))
    }

    fn problem(&mut self, line: Option<u64>, cause: impl Into<String>) -> ControlFlow<()> {
        self.is_blank = false;
        (self.each)(Item::Problem(Problem { path: self.path.into(), line, cause: cause.into() }))
    }
}
