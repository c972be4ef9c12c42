//! Where agents keep their logs.

use std::path::PathBuf;

use serde::Serialize;

use super::places::AgentHomes;
use super::watcher::stamps;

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
