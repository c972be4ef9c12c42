//! OpenCode's `storage` folder, with a file for each session, message and part.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::{Value, json};
use walkdir::WalkDir;

use super::Session;
use crate::formats::json::{Record, Records};
use crate::formats::source::{Source, unreadable};
use crate::formats::{Report, limits};

/// Whether this is `message/SESSION`, which stands for a whole conversation.
pub fn is_session(folder: &Path) -> bool {
    let is_placed =
        folder.parent().is_some_and(|parent| parent.ends_with("message") && parent.with_file_name("part").is_dir());
    is_placed && first_object(folder).is_some_and(|message| message["role"].is_string() && message["id"].is_string())
}

/// Whether this is `part`, whose files are read with their messages.
pub fn is_parts(folder: &Path) -> bool {
    folder.ends_with("part")
        && folder.with_file_name("message").is_dir()
        && first_object(folder).is_some_and(|part| part["messageID"].is_string())
}

pub(in crate::formats) fn read(report: &mut Report) -> ControlFlow<()> {
    let folder = report.path;
    let (id, storage) = (folder.file_name().unwrap_or_default(), folder.ancestors().nth(2).unwrap_or(folder));
    let name = Path::new(id).with_added_extension("json");
    let projects = fs::read_dir(storage.join("session")).into_iter().flatten().flatten().map(|project| project.path());
    let info = projects.chain([storage.join("info")]).find_map(|project| object(&project.join(&name)).ok().flatten());
    let mut session = Session::new(&info.unwrap_or_else(|| json!({"id": id.to_string_lossy()})));

    let mut messages = objects(folder, report)?;
    messages.sort_by_key(|(_, message)| message["time"]["created"].as_i64());
    for (path, message) in messages {
        // The folder is named by the file, never by an id inside it, which could lead anywhere.
        let name = path.file_stem().unwrap_or_default();
        let places = [storage.join("part").join(name), storage.join("part").join(id).join(name)];
        let parts = objects(places.iter().find(|place| place.is_dir()).unwrap_or(&places[0]), report)?;
        session.add(&message, &parts.into_iter().map(|(_, part)| part).collect_vec());
        if session.transcript.is_too_large() {
            return report.problem(None, limits::too_many_bytes());
        }
    }
    report.transcript(session.transcript)
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    entries.map(|entry| entry.into_path()).filter(|path| path.extension().is_some_and(|extension| extension == "json"))
}

fn first_object(folder: &Path) -> Option<Value> {
    files(folder).find_map(|path| object(&path).ok().flatten())
}

fn objects(folder: &Path, report: &mut Report) -> ControlFlow<(), Vec<(PathBuf, Value)>> {
    let mut objects = Vec::new();
    for path in files(folder).sorted() {
        match object(&path) {
            Ok(object) => objects.extend(object.map(|object| (path, object))),
            Err(cause) => report.within(&path, |report| report.problem(None, cause))?,
        }
    }
    ControlFlow::Continue(objects)
}

/// A file that is still being written holds nothing yet.
fn object(path: &Path) -> Result<Option<Value>, String> {
    let record = Records::new(Source::open(path).map_err(|error| unreadable(&error))?.reader).next();
    record.filter(|record| !record.is_cut_short()).as_ref().map(Record::parse).transpose().map_err(|(_, cause)| cause)
}
