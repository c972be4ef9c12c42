//! Finds skills' folders on disk, and reads their files.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::edit::MAX_SKILL_BYTES;
use crate::domain::error::{Context, Error, Result};
use crate::domain::gate::bundle::MAX_FILES;
use crate::domain::gate::bundle::{Allowance, Bundle, File, is_foreign, is_left_out, too_large};
use crate::domain::skill_document::{Files, SKILL_FILE};
use crate::git::path_fault;

pub fn check_files(files: &Files) -> Result<()> {
    if files.len() > MAX_FILES {
        return Err(too_large());
    } else if files.get(SKILL_FILE).is_some_and(|text| text.len() > MAX_SKILL_BYTES) {
        return Err(Error::too_large("a SKILL.md may have at most 1 MiB"));
    }
    let is_below_a_file = |path: &String| path.match_indices('/').any(|(end, _)| files.contains_key(&path[..end]));
    let clash = || files.keys().any(is_below_a_file).then(|| "one path is both a file and a folder".into());
    files
        .iter()
        .find_map(|(path, text)| path_fault(path, text))
        .or_else(clash)
        .map_or(Ok(()), |fault| Err(Error::invalid(fault)))
}

/// Gives each entry of `walk` that `is_skill`, and does not look inside it.
pub fn find_skills(
    walk: WalkDir,
    is_searched: impl Fn(&str) -> bool,
    is_skill: impl Fn(&Path) -> bool,
) -> impl Iterator<Item = std::result::Result<PathBuf, walkdir::Error>> {
    let is_searched = move |entry: &DirEntry| entry.depth() == 0 || is_searched(&entry.file_name().to_string_lossy());
    let mut entries = walk.sort_by_file_name().into_iter().filter_entry(is_searched);
    std::iter::from_fn(move || {
        let found = entries.find(|entry| entry.as_ref().map_or(true, |entry| is_skill(entry.path())))?;
        // A link at the start of the walk is entered, as a folder is.
        if found.as_ref().is_ok_and(|entry| entry.file_type().is_dir() || entry.depth() == 0 && entry.path().is_dir()) {
            entries.skip_current_dir();
        }
        Some(found.map(DirEntry::into_path))
    })
}

/// Reads the files whose paths are `wanted`, and passes over every file or folder whose name `is_skipped`.
pub fn read_bundle(folder: &Path, is_skipped: impl Fn(&str) -> bool, wanted: impl Fn(&str) -> bool) -> Result<Bundle> {
    let (mut bundle, mut allowance) = (Bundle::default(), Allowance::default());
    let entries = WalkDir::new(folder).min_depth(1).into_iter();
    for entry in entries.filter_entry(|entry| !is_skipped(&entry.file_name().to_string_lossy())) {
        let entry = entry.context("reading the skill's folder")?;
        let path = path_in(folder, &entry);
        let doing = format!("reading {path}");
        if entry.file_type().is_symlink() && wanted(&path) {
            let target = std::fs::read_link(entry.path()).context(doing)?;
            bundle.links.insert(path, target.to_string_lossy().into_owned());
        } else if entry.file_type().is_file() && wanted(&path) {
            let source = std::fs::File::open(entry.path()).context(&doing)?;
            let is_executable = is_executable(&source.metadata().context(doing)?);
            let bytes = allowance.read(&path, source)?;
            bundle.files.insert(path, File { bytes, is_executable });
        }
    }
    Ok(bundle)
}

/// The files as the library stores them.
pub fn read_folder(folder: &Path, wanted: impl Fn(&str) -> bool) -> Result<Files> {
    let files = read_bundle(folder, is_left_out, wanted)?.into_texts()?;
    check_files(&files).map(|()| files)
}

/// The paths of the files that `read_folder` passes over only because they are hidden.
pub fn hidden_files(folder: &Path) -> Vec<String> {
    let entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
    let own = entries.filter_entry(|entry| !is_foreign(&entry.file_name().to_string_lossy())).flatten();
    let paths = own.filter(|entry| !entry.file_type().is_dir()).map(|entry| path_in(folder, &entry));
    paths.filter(|path| path.split('/').any(is_left_out)).collect()
}

fn path_in(folder: &Path, entry: &DirEntry) -> String {
    entry.path().strip_prefix(folder).unwrap_or(entry.path()).iter().map(|part| part.to_string_lossy()).join("/")
}

fn is_executable(metadata: &std::fs::Metadata) -> bool {
    cfg_select! {
        unix => std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0,
        _ => false,
    }
}
