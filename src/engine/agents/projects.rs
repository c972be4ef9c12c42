//! Tells apart the projects of this machine that have the same folder name.

use std::path::{Path, PathBuf};

use crate::domain::ids::fingerprint;
use crate::engine::disk::write_output;
use crate::engine::make_private_folder;
use crate::formats::project_here;
use crate::git;

/// Remembers, as hashes, which project was the first with each name.
#[derive(Clone)]
pub struct Projects(PathBuf);

impl Projects {
    pub fn new(home: &Path) -> Self {
        Self(home.join("projects"))
    }

    /// The first keeps the folder's name, as do its worktrees and other clones. Another gets its parent's too.
    pub fn of(&self, directory: &str) -> Option<String> {
        let name = project_here(directory)?;
        let named = Path::new(directory).ancestors().filter(|folder| folder.is_absolute() && folder.ends_with(&name));
        let top = named.min_by_key(|folder| !folder.join(".git").exists());
        let Some((top, marks)) = top.and_then(|top| Some((top, marks(top)?))) else {
            return Some(name);
        };
        let record = self.0.join(digest(&name));
        match std::fs::read_to_string(&record) {
            Ok(first) if marks.iter().any(|mark| first.contains(mark)) => Some(name),
            Ok(_) => Some(format!("{}/{name}", top.parent()?.file_name().unwrap_or_default().to_string_lossy())),
            Err(_) => {
                // A home that cannot be written must not keep anything from being read.
                drop(make_private_folder(&self.0).and_then(|()| write_output(&record, marks.join("\n").as_bytes())));
                Some(name)
            }
        }
    }
}

/// Any one of them shows that two folders are the same project. A folder that is not on this machine has none.
fn marks(top: &Path) -> Option<Vec<String>> {
    let mut identities = vec![top.canonicalize().ok()?.to_string_lossy().into_owned()];
    identities.extend(git::identities(top).into_iter().flatten());
    // A folder that is moved keeps its inode.
    #[cfg(unix)]
    identities.push(std::os::unix::fs::MetadataExt::ino(&top.metadata().ok()?).to_string());
    Some(identities.iter().map(|identity| digest(identity)).collect())
}

fn digest(text: &str) -> String {
    fingerprint(text.as_bytes()).simple().to_string()
}
