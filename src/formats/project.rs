//! Names the project that a conversation's working directory belongs to.

use crate::domain::pattern::pattern;

/// The folder's own name, which is the same on every machine. A home folder is no project.
pub fn project_of(directory: &str) -> Option<String> {
    let directory = directory.trim().replace('\\', "/");
    // An agent's worktree is the same project as the checkout that holds it.
    let checkout = pattern!(r"(/\.claude/worktrees/.*|/\.worktrees/.*|/+)$").replace(&directory, "");
    let is_home = pattern!(r"^([A-Za-z]:)?(/root|/(home|Users)/[^/]+)?(/\.openclaw/workspace[^/]*)?$|^[~.]$");
    checkout.rsplit('/').next().filter(|_| !is_home.is_match(&checkout)).map(str::to_owned)
}
