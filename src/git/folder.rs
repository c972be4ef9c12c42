//! Makes a repository's folder hold exactly the given files.
//!
//! One rule mends every kind of damage and erases every trace of an old history: what is not wanted is deleted, and
//! what differs is replaced. That is also why nothing needs to be synced to the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Shared by the repositories in one folder. It outlives them, so it carries none of their names.
const LOCK: &str = ".lock";
/// Git wants these even when they are empty.
const STANDING_FOLDERS: [&str; 3] = ["objects", "refs/heads", "refs/tags"];

type Files = BTreeMap<PathBuf, Vec<u8>>;

pub fn mirror(repository: &Path, files: &Files) -> io::Result<()> {
    let parent = parent(repository)?;
    create_private(parent)?;
    let _lock = lock(parent)?;

    let folders: BTreeSet<&Path> = (files.keys().filter_map(|file| file.parent()))
        .chain(STANDING_FOLDERS.map(Path::new))
        .flat_map(Path::ancestors)
        .collect();
    if !repository.is_dir() {
        delete(repository)?;
    }
    for folder in &folders {
        // A parent sorts before its children, so it has been cleared of links and misplaced files by now.
        let on_disk = repository.join(folder);
        create_private(&on_disk)?;
        for entry in fs::read_dir(on_disk)? {
            let entry = entry?;
            let (path, kind) = (folder.join(entry.file_name()), entry.file_type()?);
            let is_wanted = if kind.is_dir() {
                folders.contains(path.as_path())
            } else {
                kind.is_file() && files.contains_key(&path)
            };
            if !is_wanted {
                delete(&entry.path())?;
            }
        }
    }
    // `objects` sorts before `refs`, so a reader never finds a reference to something unwritten.
    for (path, content) in files {
        let path = repository.join(path);
        if !fs::read(&path).is_ok_and(|found| found == *content) {
            let mut replacement = NamedTempFile::new_in(repository)?;
            replacement.write_all(content)?;
            replacement.persist(path)?;
        }
    }
    Ok(())
}

pub fn remove(repository: &Path) -> io::Result<()> {
    let parent = parent(repository)?;
    if !parent.try_exists()? {
        return Ok(());
    }
    let _lock = lock(parent)?;
    delete(repository)
}

fn parent(repository: &Path) -> io::Result<&Path> {
    let parent = repository.file_name().and(repository.parent());
    let parent = parent.ok_or_else(|| io::Error::other("the path does not end in a name"))?;
    Ok(if parent.as_os_str().is_empty() { Path::new(".") } else { parent })
}

/// The kernel frees the lock when its holder ends, so it is never stale.
fn lock(parent: &Path) -> io::Result<File> {
    let file = File::create(parent.join(LOCK))?;
    file.lock()?;
    Ok(file)
}

fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

fn delete(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}
