//! Projects a skill's stored versions into a bare git repository, which can always be made again from them.

mod folder;
mod identity;
mod layout;
mod paths;
mod read;

use std::collections::BTreeMap;
use std::path::Path;

use chrono::{DateTime, Utc};

pub use self::identity::identities;
use self::layout::Layout;
pub use self::paths::fault as path_fault;
pub use self::read::read;
use crate::domain::error::{OnDisk, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Revision {
    pub version: i32,
    /// An earlier version.
    pub parent: Option<i32>,
    /// Text by path, such as `SKILL.md` or `scripts/check.sh`.
    pub files: BTreeMap<String, String>,
    pub message: String,
    pub time: DateTime<Utc>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct History {
    /// In ascending order of version.
    pub revisions: Vec<Revision>,
    /// The version at the tip of each branch.
    pub branches: BTreeMap<String, i32>,
    /// The tag of each version whose tag is not `v` and its number.
    pub tags: BTreeMap<i32, String>,
    /// For git's file of that name. It is no part of any commit.
    pub description: String,
}

/// Makes `repository` hold `history` and nothing else, whatever is there now, and returns each version's commit id.
///
/// The ids depend on the history alone. Files that are already right are not written again, and a history that is
/// refused leaves the disk as it was.
pub fn project(repository: &Path, history: &History) -> Result<BTreeMap<i32, String>> {
    let layout = Layout::of(history)?;
    folder::mirror(repository, &layout.files).on_disk(format!("writing {}", repository.display()))?;
    Ok(layout.commits())
}

/// The ids that [`project`] gives, without the disk.
pub fn commits(history: &History) -> Result<BTreeMap<i32, String>> {
    Layout::of(history).map(|layout| layout.commits())
}

/// Deletes `repository`, if it exists.
pub fn remove(repository: &Path) -> Result<()> {
    folder::remove(repository).on_disk(format!("removing {}", repository.display()))
}
