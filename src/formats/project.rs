//! Names the project that a conversation's working directory belongs to.

use std::path::Path;

use crate::domain::pattern::pattern;

/// The folder's own name, which is the same on every machine. A home folder is no project.
pub fn project_of(directory: &str) -> Option<String> {
    let checkout = checkout_of(directory);
    let is_home = pattern!(r"^([A-Za-z]:)?(/root|/(home|Users)/[^/]+)?(/\.openclaw/workspace[^/]*)?$|^[~.]$");
    checkout.rsplit('/').next().filter(|_| !is_home.is_match(&checkout)).map(str::to_owned)
}

/// For a directory of this machine. One in a git repository belongs to the project at its top.
pub fn project_here(directory: &str) -> Option<String> {
    let (own, checkout) = (project_of(directory)?, checkout_of(directory));
    let top = Path::new(&checkout).ancestors().find(|folder| folder.is_absolute() && folder.join(".git").exists());
    top.and_then(|top| project_of(top.to_str()?)).or(Some(own))
}

/// An agent's worktree is the same project as the checkout that holds it.
fn checkout_of(directory: &str) -> String {
    let directory = directory.trim().replace('\\', "/");
    pattern!(r"(/\.claude/worktrees/.*|/\.worktrees/.*|/+)$").replace(&directory, "").into()
}
