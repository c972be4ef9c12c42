//! A skill's files on disk: in a folder, or in a `.skill` file.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use itertools::Itertools;
use walkdir::WalkDir;

use super::edit::MAX_SKILL_BYTES;
use crate::domain::error::{Context, Error, Result};
use crate::domain::skill_document::{Files, SKILL_FILE, from_bytes};
use crate::git::path_fault;

pub const MOST_FILES: usize = 1000;
pub const MOST_BYTES: usize = 32 << 20;
const MOST_ARCHIVE_BYTES: u64 = 64 << 20;

/// Hidden files are where keys, repositories and other tools' state live.
pub fn is_left_out(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "node_modules" | "__pycache__" | "__MACOSX")
}

pub fn check_files(files: &Files) -> Result<()> {
    if files.len() > MOST_FILES || files.get(SKILL_FILE).is_some_and(|text| text.len() > MAX_SKILL_BYTES) {
        return Err(too_large());
    }
    let is_below_a_file = |path: &String| path.match_indices('/').any(|(end, _)| files.contains_key(&path[..end]));
    let clash = || files.keys().any(is_below_a_file).then(|| "one path is both a file and a folder".into());
    files
        .iter()
        .find_map(|(path, text)| path_fault(path, text))
        .or_else(clash)
        .map_or(Ok(()), |fault| Err(Error::invalid(fault)))
}

fn too_large() -> Error {
    Error::too_large(format!(
        "a skill may have {MOST_FILES} files and {} MiB, and 1 MiB in its SKILL.md",
        MOST_BYTES >> 20
    ))
}

/// Stops reading where a skill gets too large, whatever sizes an archive claims.
#[derive(Default)]
struct Gathered {
    files: Files,
    bytes: usize,
}

impl Gathered {
    fn add(&mut self, path: String, source: impl Read) -> Result<()> {
        let is_text = path == SKILL_FILE;
        let source: Box<dyn Read> =
            if is_text { Box::new(encoding_rs_io::DecodeReaderBytes::new(source)) } else { Box::new(source) };
        let mut bytes = Vec::new();
        source.take((MOST_BYTES - self.bytes) as u64 + 1).read_to_end(&mut bytes).context(format!("reading {path}"))?;
        self.bytes += bytes.len();
        if self.bytes > MOST_BYTES || self.files.len() == MOST_FILES {
            return Err(too_large());
        }
        if is_text && (str::from_utf8(&bytes).is_err() || bytes.contains(&0)) {
            return Err(Error::invalid("SKILL.md is not text in UTF-8"));
        }
        self.files.insert(path, from_bytes(bytes));
        Ok(())
    }
}

/// Reads the files below `folder` that are `wanted`. A link is followed only if it stays inside.
pub fn read_folder(folder: &Path, wanted: impl Fn(&str) -> bool) -> Result<Files> {
    let (root, mut gathered) =
        (folder.canonicalize().context(format!("reading {}", folder.display()))?, Gathered::default());
    let entries = WalkDir::new(&root).min_depth(1).follow_links(true).into_iter();
    for entry in entries.filter_entry(|entry| !is_left_out(&entry.file_name().to_string_lossy())) {
        let entry = entry.context("reading the skill")?;
        let path = entry.path().iter().skip(root.iter().count()).map(|name| name.to_string_lossy()).join("/");
        if entry.path_is_symlink()
            && wanted(&path)
            && !entry.path().canonicalize().is_ok_and(|target| target.starts_with(&root))
        {
            return Err(Error::invalid(format!("{path} is a link that leads out of the skill's folder")));
        }
        if entry.file_type().is_file() && wanted(&path) {
            gathered.add(path.clone(), File::open(entry.path()).context(format!("reading {path}"))?)?;
        }
    }
    check_files(&gathered.files).map(|()| gathered.files)
}

/// Gives the name of the skill's folder in the zip, which may be empty, and its files. Nothing is unpacked to disk.
pub fn read_archive(path: &Path) -> Result<(String, Files)> {
    let file = File::open(path).context("reading it")?;
    if file.metadata().context("reading it")?.len() > MOST_ARCHIVE_BYTES {
        return Err(too_large());
    }
    let mut zip =
        zip::ZipArchive::new(file).map_err(|_| Error::invalid("it is neither a skill's folder nor a zip of one"))?;
    let names: Vec<String> =
        zip.file_names().map(|name| name.map(|name| name.replace('\\', "/"))).try_collect().context("reading it")?;
    if names.iter().any(|name| name.starts_with('/') || name.split('/').any(|part| part == "..")) {
        return Err(Error::invalid("a path in it leads out of its folder"));
    }
    let is_kept = |name: &str| !name.ends_with('/') && !name.split('/').any(is_left_out);
    let roots = names.iter().filter(|name| is_kept(name)).filter_map(|name| name.strip_suffix(SKILL_FILE));
    let roots =
        roots.filter(|root| root.is_empty() || root.ends_with('/')).min_set_by_key(|root| root.matches('/').count());
    let [root] = roots[..] else {
        return Err(Error::invalid(format!("it holds {} skills, and has to hold one", roots.len())));
    };
    let mut gathered = Gathered::default();
    for (index, name) in names.iter().enumerate() {
        if let Some(path) = name.strip_prefix(root).filter(|_| is_kept(name)) {
            let entry = zip.by_index(index).context("reading it")?;
            if entry.is_symlink() {
                return Err(Error::invalid(format!("{path} in it is a link")));
            }
            gathered.add(path.into(), entry)?;
        }
    }
    let folder = root.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    check_files(&gathered.files).map(|()| (folder.into(), gathered.files))
}

/// Replaces a file in one step, through any link to it, and keeps its permissions.
pub fn replace_file(path: &Path, bytes: &[u8], is_executable: bool) -> Result<()> {
    let replace = || {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if is_executable { 0o777 } else { 0o666 }));
        let mut file = builder.tempfile_in(folder)?;
        if let Ok(old) = path.metadata() {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(&path).map(drop).map_err(std::io::Error::from)
    };
    replace().context(format!("writing {}", path.display()))
}
