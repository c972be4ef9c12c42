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
mod report;
pub mod sarif;
pub mod skill_archive;
mod source;
mod to_openai;
mod walk;
mod xskill;

use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;

use serde::Serialize;

use crate::domain::conversation::Conversation;
use crate::domain::error::{Error, Result};
use crate::domain::redact::require_no_secret;
use agents::opencode::database;
use exports::openai;
pub use json::{count_values, storable};
pub use limits::{MAX_CONVERSATION_BYTES, MAX_ID_CHARS, MAX_JSON_VALUES, MAX_MESSAGES, MAX_NESTING};
pub use project::{project_here, project_of};
use report::Report;
use source::Source;
pub use to_openai::to_openai;
pub use walk::read_wanted;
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
    is_sound.ok_or_else(|| Error::invalid(format!("a conversation id has 1 to {MAX_ID_CHARS} characters")))?;
    require_no_secret(id, "conversation")
}

pub fn check_limits(conversation: &Conversation) -> Result<()> {
    let too_long = (conversation.messages.iter().map(limits::bytes_in).sum::<usize>() > MAX_CONVERSATION_BYTES)
        .then(limits::too_many_bytes);
    limits::exceeded_by(conversation).or(too_long).map_or(Ok(()), |cause| Err(Error::too_large(cause)))
}
