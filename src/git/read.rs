//! Reads a history back from its repository.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::DateTime;
use gix::ObjectId;

use super::{History, Revision};
use crate::domain::error::{Error, Result, with_causes};
use crate::domain::skill_document::from_bytes;

type Cause = Box<dyn std::error::Error + Send + Sync>;

pub fn read(repository: &Path) -> Result<History> {
    history(repository)
        .map_err(|cause| Error::invalid(format!("cannot read {}: {}", repository.display(), with_causes(&*cause))))
}

fn history(path: &Path) -> Result<History, Cause> {
    let repository = gix::open_opts(path, gix::open::Options::isolated())?;
    let (mut tags, mut tips) = (BTreeMap::<i32, ObjectId>::new(), Vec::new());
    for reference in repository.references()?.all()? {
        let mut reference = reference?;
        let (name, commit) = (reference.name().as_bstr().to_string(), reference.peel_to_id()?.detach());
        match name.strip_prefix("refs/tags/v").map(|tag| (tag.parse(), tag.contains('_'))) {
            Some((Ok(version), _)) => _ = tags.insert(version, commit),
            // The tags of a soul count each target apart. Its history is one line, so a commit's place is its version.
            Some((_, true)) => _ = tags.insert(repository.rev_walk([commit]).all()?.count() as i32, commit),
            _ => {}
        }
        tips.extend(name.strip_prefix("refs/heads/").map(|branch| (branch.to_owned(), commit)));
    }
    let version_of = |commit: ObjectId| {
        tags.iter()
            .find(|(_, tagged)| **tagged == commit)
            .map(|(version, _)| *version)
            .ok_or("a commit has no version tag")
    };
    let mut history = History { description: std::fs::read_to_string(path.join("description"))?, ..History::default() };
    for (&version, &id) in &tags {
        let commit = repository.find_commit(id)?;
        let mut files = BTreeMap::new();
        for entry in commit.tree()?.traverse().breadthfirst.files()?.into_iter().filter(|entry| entry.mode.is_blob()) {
            files.insert(entry.filepath.to_string(), from_bytes(repository.find_blob(entry.oid)?.take_data()));
        }
        history.revisions.push(Revision {
            version,
            parent: commit.parent_ids().next().map(|parent| version_of(parent.detach())).transpose()?,
            files,
            message: commit.message_raw()?.to_string().trim_end().to_owned(),
            time: DateTime::from_timestamp(commit.time()?.seconds, 0).ok_or("a commit's time is out of range")?,
        });
    }
    for (branch, commit) in tips {
        history.branches.insert(branch, version_of(commit)?);
    }
    Ok(history)
}
