//! What git knows about the folder of a skill.

use std::process::{Command, Stdio};

use super::folder::Folder;
use crate::domain::error::{Context, Error, Result};
use crate::domain::skill_document::SKILL_FILE;

/// Whether any of its files, committed or not, differs from where this branch left `revision`.
pub fn has_changed(folder: &Folder, revision: &str) -> Result<bool> {
    let changed = git(folder, &["diff", "--name-only", "--merge-base", &commit(folder, revision)?, "--", "."])?;
    Ok(!changed.is_empty() || !git(folder, &["ls-files", "--others", "--exclude-standard"])?.is_empty())
}

/// The skill as it was at `revision`, laid out as a package. Nothing if it did not exist then.
pub(super) fn archive(folder: &Folder, revision: &str) -> Result<Option<Vec<u8>>> {
    let commit = commit(folder, revision)?;
    if git(folder, &["ls-tree", &commit, "--", SKILL_FILE])?.is_empty() {
        return Ok(None);
    }
    git(folder, &["archive", "--format=zip", &format!("--prefix={}/", folder.name), &commit]).map(Some)
}

fn commit(folder: &Folder, revision: &str) -> Result<String> {
    let id = git(folder, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")]);
    let unknown =
        |error| Error::usage(format!("finding {revision:?}: {error}")).with_hint("In CI, fetch the whole history.");
    Ok(String::from_utf8_lossy(&id.map_err(unknown)?).trim().to_owned())
}

fn git(folder: &Folder, arguments: &[&str]) -> Result<Vec<u8>> {
    let mut git = Command::new("git");
    // A skill from elsewhere may bring a repository whose settings name a program to run.
    git.args(["-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit"]);
    let output =
        git.arg("-C").arg(&folder.path).args(arguments).stdin(Stdio::null()).output().context("running git")?;
    if !output.status.success() {
        let cause = String::from_utf8_lossy(&output.stderr);
        return Err(Error::invalid(format!("git says: {}", cause.lines().next().unwrap_or_default())));
    }
    Ok(output.stdout)
}
