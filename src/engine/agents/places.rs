//! Where agents look for skills and commands.

use std::path::{Path, PathBuf};

/// The folders that `sync` writes to, below a project. Between them, every agent reads one.
const SHARED: [&str; 2] = [".claude/skills", ".agents/skills"];
/// A skill or a command in one of these competes for its name with those.
const OTHERS: [&str; 6] =
    [".claude/commands", ".codex/skills", ".cursor/skills", ".gemini/skills", ".opencode/skills", ".opencode/skill"];

/// The folders that a person's agents go by, as the environment names them.
pub struct AgentHomes {
    pub person: PathBuf,
    pub claude: PathBuf,
    pub codex: PathBuf,
    pub data: PathBuf,
    pub config: PathBuf,
}

/// The folders of one scope: the person's own, or a project's.
pub struct Places {
    pub shared: Vec<PathBuf>,
    pub others: Vec<PathBuf>,
}

impl AgentHomes {
    pub fn personal(&self) -> Places {
        let place = |path: &str| match path.split_once('/') {
            Some((".claude", below)) => self.claude.join(below),
            Some((".codex", below)) => self.codex.join(below),
            Some((".opencode", below)) => self.config.join("opencode").join(below),
            _ => self.person.join(path),
        };
        Places { shared: SHARED.map(place).into(), others: OTHERS.map(place).into() }
    }

    /// Those at the top of the repository or worktree that holds `here`, or else those in `here`.
    pub fn of_project(&self, here: &Path) -> Places {
        let top = here.ancestors().find(|folder| folder.join(".git").exists() && *folder != self.person);
        let place = |path: &str| top.unwrap_or(here).join(path);
        Places { shared: SHARED.map(place).into(), others: OTHERS.map(place).into() }
    }

    /// Where a skill is looked for by name. The person's own goes first, as it does in Claude Code.
    pub fn skills_roots(&self, here: &Path) -> Vec<PathBuf> {
        let mut roots = vec![self.personal().shared.remove(0), self.of_project(here).shared.remove(0)];
        roots.dedup();
        roots
    }
}
