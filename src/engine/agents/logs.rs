//! Where agents keep their logs, and which of those have changed.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use walkdir::WalkDir;

/// The folders that a person's agents go by, as the environment names them.
pub struct AgentHomes {
    pub person: PathBuf,
    pub claude: PathBuf,
    pub codex: PathBuf,
    pub data: PathBuf,
    pub config: PathBuf,
}

#[derive(Debug, Serialize)]
pub struct AgentLogs {
    pub agent: &'static str,
    pub folder: PathBuf,
    pub files: usize,
    /// Only the parts of the folder that hold logs. The rest may hold keys and copies of projects.
    #[serde(skip)]
    pub paths: Vec<PathBuf>,
}

impl AgentHomes {
    /// The agents that have any logs.
    pub fn find(&self) -> Vec<AgentLogs> {
        // Each has a folder, and the names below it that hold logs. `*` is any one folder.
        let places: [(_, _, &[&str]); 6] = [
            ("Claude Code", self.claude.join("projects"), &[""]),
            ("Codex", self.codex.clone(), &["sessions", "archived_sessions"]),
            ("Gemini CLI", self.person.join(".gemini/tmp"), &["*/chats"]),
            ("Cursor", self.person.join(".cursor/projects"), &["*/agent-transcripts"]),
            ("OpenCode", self.data.join("opencode"), &["storage", "opencode.db"]),
            ("OpenClaw", self.person.join(".openclaw/agents"), &["*/sessions"]),
        ];
        let logs = places.into_iter().map(|(agent, folder, parts)| {
            let expand = |part: &&str| match part.strip_prefix("*/") {
                Some(below) => {
                    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path().join(below)).collect()
                }
                None => vec![folder.join(part)],
            };
            let mut paths: Vec<PathBuf> = parts.iter().flat_map(expand).filter(|path| path.exists()).collect();
            paths.sort();
            AgentLogs { agent, files: stamps(&paths).len(), folder, paths }
        });
        logs.filter(|logs| logs.files > 0).collect()
    }
}

type Stamps = HashMap<PathBuf, (u64, Option<SystemTime>)>;

fn stamps(paths: &[PathBuf]) -> Stamps {
    let entries = paths.iter().flat_map(|path| WalkDir::new(path).follow_links(true)).flatten();
    let stamp = |entry: walkdir::DirEntry| {
        let mut path = entry.into_path();
        let own = path.metadata().ok().filter(|about| about.is_file())?;
        // SQLite writes to a file beside the database for a long time before the database itself changes.
        path.as_mut_os_string().push("-wal");
        let beside = path.metadata().ok().filter(|beside| beside.len() > 0);
        let path = PathBuf::from(path.to_string_lossy().strip_suffix("-wal")?);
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
