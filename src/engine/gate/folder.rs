//! A skill in a plain folder, with its suite and its results in `evals/`.

use std::io::Write;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;
use serde::de::DeserializeOwned;
use walkdir::{DirEntry, WalkDir};

use super::changes;
use crate::domain::error::{Context, Error, Result};
use crate::domain::gate::bundle::{Allowance, Bundle, File, MAX_BYTES, is_shipped};
use crate::domain::gate::findings::Acceptance;
use crate::domain::gate::records::{EVALS_FOLDER, RELEASED, RESULTS, SUITE, SUITES, is_record, read_json, read_suite};
use crate::domain::gate::results::Results;
use crate::domain::gate::suite::Suite;
use crate::domain::skill_document::SKILL_FILE;
use crate::formats::skill_archive;

/// It lies beside the skill's folder, so that a skill from elsewhere cannot accept its own findings.
const ACCEPTED: &str = "accepted-findings.json";
const LITTER: [&str; 3] = [".git", ".DS_Store", "__pycache__"];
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
    let is_searched =
        |entry: &DirEntry| entry.depth() == 0 || !(is_litter(entry) || entry.file_name() == "node_modules");
    let mut entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_searched);
    let mut found = Vec::new();
    while let Some(entry) = entries.next() {
        let entry = entry.context(format!("searching {}", path.display()))?;
        // A link to a skill's folder counts, as that is how many are installed.
        if [SKILL_FILE, "skill.md"].iter().any(|file| entry.path().join(file).symlink_metadata().is_ok()) {
            found.push(Folder::at(entry.path())?);
            if entry.depth() == 0 {
                break;
            } else if entry.file_type().is_dir() {
                entries.skip_current_dir();
            }
        }
    }
    if found.is_empty() {
        return Err(Error::not_found(format!("no folder in {} has a {SKILL_FILE}", path.display())));
    }
    Ok(found)
}

fn is_litter(entry: &DirEntry) -> bool {
    LITTER.iter().any(|name| entry.file_name() == *name)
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
        let empty = Bundle { name: self.name.clone(), ..Bundle::default() };
        self.read_into(empty.clone()).unwrap_or_else(|error| Bundle { unreadable: Some(error.message), ..empty })
    }

    fn read_into(&self, mut bundle: Bundle) -> Result<Bundle> {
        let mut allowance = Allowance::default();
        for entry in WalkDir::new(&self.path).min_depth(1).into_iter().filter_entry(|entry| !is_litter(entry)) {
            let entry = entry.context("reading the skill's folder")?;
            let parts = entry.path().strip_prefix(&self.path).unwrap_or(entry.path());
            let path = parts.iter().map(|part| part.to_string_lossy()).join("/");
            let doing = format!("reading {path}");
            if entry.file_type().is_symlink() {
                let target = std::fs::read_link(entry.path()).context(doing)?;
                bundle.links.insert(path, target.to_string_lossy().into_owned());
            } else if entry.file_type().is_file() && !is_record(&path) && !self.is_own_package(&entry) {
                let source = std::fs::File::open(entry.path()).context(&doing)?;
                let is_executable = is_executable(&source.metadata().context(doing)?);
                let bytes = allowance.read(&path, source)?;
                bundle.files.insert(path, File { bytes, is_executable });
            }
        }
        Ok(bundle)
    }

    /// A skill at the top of its repository is packaged into its own folder.
    fn is_own_package(&self, entry: &DirEntry) -> bool {
        entry.file_name() == format!("{}.skill", self.name).as_str()
    }

    pub(super) fn suite(&self) -> Result<Option<Suite>> {
        for name in SUITES {
            if let Some(bytes) = read(&self.record(name)?)? {
                return read_suite(name, &bytes).map(Some);
            }
        }
        Ok(None)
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
        write(&self.record(RELEASED)?, package)
    }

    pub(super) fn accepted(&self) -> Result<Vec<Acceptance>> {
        Ok(load(&self.library.join(ACCEPTED))?.unwrap_or_default())
    }

    pub(super) fn accept(&self, acceptance: Acceptance) -> Result<()> {
        let mut accepted = self.accepted()?;
        accepted.retain(|other| other.id != acceptance.id);
        accepted.push(acceptance);
        write_json(&self.library.join(ACCEPTED), &accepted)
    }
}

fn is_executable(metadata: &std::fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0;
    #[cfg(not(unix))]
    false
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

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write(path, (serde_json::to_string_pretty(value).context("writing JSON")? + "\n").as_bytes())
}

/// Replaces the file in one step, so that an interruption leaves the old one whole.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let doing = format!("writing {}", path.display());
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).context(&doing)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(folder).context(&doing)?;
    file.write_all(bytes).context(&doing)?;
    file.persist(path).map(drop).context(doing)
}
