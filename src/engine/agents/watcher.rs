//! Which files have changed.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::WalkDir;

type Stamps = HashMap<PathBuf, (u64, Option<SystemTime>)>;

pub(super) fn stamps(paths: &[PathBuf]) -> Stamps {
    let entries = paths.iter().flat_map(|path| WalkDir::new(path).follow_links(true)).flatten();
    let stamp = |entry: walkdir::DirEntry| {
        let path = entry.into_path();
        let own = path.metadata().ok().filter(|about| about.is_file())?;
        // SQLite writes to a file beside the database for a long time before the database itself changes.
        let mut beside = path.clone();
        beside.as_mut_os_string().push("-wal");
        let beside = beside.metadata().ok().filter(|beside| beside.len() > 0);
        Some((path, (own.len(), own.modified().ok().max(beside.and_then(|beside| beside.modified().ok())))))
    };
    entries.filter_map(stamp).collect()
}

/// Notices changes by size and time, which also works for network folders and for files that are replaced.
#[derive(Default)]
pub struct Watcher {
    read: Stamps,
    last_look: Stamps,
}

/// Files that have changed and then kept still for one look, with the folders above them.
pub struct Changes {
    stamps: Stamps,
    paths: HashSet<PathBuf>,
}

impl Watcher {
    /// Takes what is there now as read.
    pub fn new(paths: &[PathBuf]) -> Self {
        Self { read: stamps(paths), last_look: Stamps::new() }
    }

    pub fn look(&mut self, paths: &[PathBuf]) -> Option<Changes> {
        let before = std::mem::replace(&mut self.last_look, stamps(paths));
        let settled = self
            .last_look
            .iter()
            .filter(|(path, stamp)| self.read.get(*path) != Some(stamp) && before.get(*path) == Some(stamp));
        let stamps: Stamps = settled.map(|(path, stamp)| (path.clone(), *stamp)).collect();
        let paths = stamps.keys().flat_map(|path| path.ancestors()).map(Path::to_owned).collect();
        (!stamps.is_empty()).then_some(Changes { stamps, paths })
    }

    /// Until this is called, each look gives the same changes again.
    pub fn mark_read(&mut self, changes: Changes) {
        self.read.extend(changes.stamps);
    }
}

impl Changes {
    pub fn filter(&self) -> impl Fn(&Path) -> bool + Send + Sync + use<> {
        let paths = self.paths.clone();
        move |path| paths.contains(path)
    }
}
