//! A skill in a plain folder, with its suite and its results in `evals/`.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use super::changes;
use crate::domain::error::{Context, Error, Result};
use crate::domain::gate::bundle::{Bundle, MAX_BYTES, is_foreign, is_shipped};
use crate::domain::gate::findings::Acceptance;
use crate::domain::gate::records::{
    ACCEPTED, EVALS_FOLDER, RELEASED, RESULTS, SUITE, SUITES, is_record, read_json, read_suite,
};
use crate::domain::gate::results::Results;
use crate::domain::gate::suite::Suite;
use crate::domain::skill_document::SKILL_FILE;
use crate::engine::disk::{write_json, write_output};
use crate::engine::skills::folder::{find_skills, read_bundle};
use crate::formats::skill_archive;

const MAX_RECORD_BYTES: u64 = 4 * MAX_BYTES;

#[derive(Debug, Clone)]
pub struct Folder {
    /// As the user gave it.
    pub path: PathBuf,
    pub name: String,
    /// The git revision that holds the released version, in place of the last package.
    pub released_at: Option<String>,
    library: PathBuf,
}

/// The skill at `path`, or else all skills below it.
pub fn find(path: &Path) -> Result<Vec<Folder>> {
    let path = match path.parent().filter(|_| path.ends_with(SKILL_FILE)) {
        Some(parent) if parent.as_os_str().is_empty() => Path::new("."),
        parent => parent.unwrap_or(path),
    };
    if !path.is_dir() {
        return Err(Error::usage(format!("there is no folder {}", path.display())));
    }
    let is_searched = |name: &str| !is_foreign(name);
    // A link to a skill's folder counts, as that is how many are installed.
    let is_skill = |path: &Path| [SKILL_FILE, "skill.md"].iter().any(|file| path.join(file).symlink_metadata().is_ok());
    let found = find_skills(WalkDir::new(path), is_searched, is_skill);
    let found: Vec<Folder> =
        found.map(|found| Folder::at(&found.context(format!("searching {}", path.display()))?)).try_collect()?;
    if found.is_empty() {
        return Err(Error::not_found(format!("no folder in {} has a {SKILL_FILE}", path.display())));
    }
    Ok(found)
}

impl Folder {
    fn at(path: &Path) -> Result<Self> {
        let full = if path.file_name().is_some() { std::path::absolute(path) } else { path.canonicalize() };
        let full = full.context(format!("finding {}", path.display()))?;
        let name = full.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { path: path.into(), name, released_at: None, library: full.parent().unwrap_or(&full).into() })
    }

    /// The path of a file in `evals/`.
    pub fn record(&self, name: &str) -> Result<PathBuf> {
        let path = self.path.join(EVALS_FOLDER).join(name);
        match path.ancestors().take(2).find(|path| path.is_symlink()) {
            Some(link) => Err(Error::invalid(format!("{} is a symbolic link", link.display()))),
            None => Ok(path),
        }
    }

    pub(super) fn bundle(&self) -> Bundle {
        // A skill at the top of its repository is packaged into its own folder.
        let package = format!("{}.skill", self.name);
        let is_skipped = |name: &str| is_foreign(name) || name == package;
        let read = read_bundle(&self.path, is_skipped, |path| !is_record(path));
        let bundle = read.unwrap_or_else(|error| Bundle { unreadable: Some(error.message), ..Bundle::default() });
        Bundle { name: self.name.clone(), ..bundle }
    }

    pub(super) fn suite(&self) -> Result<Option<Suite>> {
        for name in SUITES {
            if let Some(bytes) = read(&self.record(name)?)? {
                return read_suite(name, &bytes).map(Some);
            }
        }
        Ok(None)
    }

    /// Whether its suite is read from skill-creator's file.
    pub(super) fn lacks_own_suite(&self) -> Result<bool> {
        Ok(!self.record(SUITE)?.is_file())
    }

    pub(super) fn save_suite(&self, suite: &Suite) -> Result<()> {
        write_json(&self.record(SUITE)?, suite)
    }

    pub(super) fn results(&self) -> Result<Option<Results>> {
        load(&self.record(RESULTS)?)
    }

    pub(super) fn save_results(&self, results: &Results) -> Result<()> {
        write_json(&self.record(RESULTS)?, results)
    }

    pub(super) fn released(&self) -> Result<Option<Bundle>> {
        let package = match &self.released_at {
            Some(revision) => changes::archive(self, revision)?,
            None => read(&self.record(RELEASED)?)?,
        };
        let named = |error: Error| Error { message: format!("the released version: {error}"), ..error };
        let mut released = package.map(|package| skill_archive::read(&package).map_err(named)).transpose()?;
        released.iter_mut().for_each(|bundle| bundle.files.retain(|path, _| is_shipped(path)));
        Ok(released)
    }

    pub(super) fn save_release(&self, package: &[u8]) -> Result<()> {
        write_output(&self.record(RELEASED)?, package)
    }

    /// They lie beside the skill's folder, so that a skill from elsewhere cannot accept its own findings. The exception
    /// is the repository that the user is working in, when that is the skill.
    fn acceptances(&self) -> Result<PathBuf> {
        let is_own_repository = self.path == Path::new(".") && self.path.join(".git").exists();
        if is_own_repository { self.record(ACCEPTED) } else { Ok(self.library.join(ACCEPTED)) }
    }

    /// Whether a file written to `path` would become a part of the skill.
    pub fn would_ship(&self, path: &Path) -> bool {
        let full = std::path::absolute(path).unwrap_or(path.into());
        full.strip_prefix(self.library.join(&self.name)).is_ok_and(|inside| is_shipped(&inside.to_string_lossy()))
    }

    pub(super) fn accepted(&self) -> Result<Vec<Acceptance>> {
        Ok(load(&self.acceptances()?)?.unwrap_or_default())
    }

    pub(super) fn accept(&self, acceptance: Acceptance) -> Result<()> {
        let mut accepted = self.accepted()?;
        accepted.retain(|other| other.id != acceptance.id);
        accepted.push(acceptance);
        write_json(&self.acceptances()?, &accepted)
    }
}

/// Nothing when there is no such file.
fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    if !path.is_file() {
        return Ok(None);
    }
    let doing = format!("reading {}", path.display());
    if path.metadata().context(&doing)?.len() > MAX_RECORD_BYTES {
        return Err(Error::too_large(format!("{} has more than {} MiB", path.display(), MAX_RECORD_BYTES >> 20)));
    }
    std::fs::read(path).map(Some).context(doing)
}

fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read(path)?.map(|bytes| read_json(&path.file_name().unwrap_or_default().to_string_lossy(), &bytes)).transpose()
}
