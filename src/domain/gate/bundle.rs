//! Every file of one version of a skill, wherever it is kept.

use std::collections::BTreeMap;
use std::io::Read;

use super::records::{EVALS_FOLDER, is_record};
use super::{digest, digest_bytes};
use crate::domain::error::{Error, Result};
use crate::domain::scan::resolve;
use crate::domain::skill_document::{Files, SKILL_FILE, SkillDocument, decoded, from_bytes, is_executable, to_bytes};

pub const MAX_FILES: usize = 2000;
pub const MAX_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Bundle {
    /// The name of its folder.
    pub name: String,
    /// By path, with `/` between folders.
    pub files: BTreeMap<String, File>,
    /// Where each symbolic link points. None is ever followed.
    pub links: BTreeMap<String, String>,
    /// Why the files could not be read, which blocks this skill and no other.
    pub unreadable: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct File {
    pub bytes: Vec<u8>,
    pub is_executable: bool,
}

impl Bundle {
    pub fn of_texts(name: &str, mut files: Files) -> Self {
        files.retain(|path, _| !is_record(path));
        Self::with_records(name, &files)
    }

    /// A stored version is served with the gate's own files in it, if it came with any.
    pub fn with_records(name: &str, files: &Files) -> Self {
        let file =
            |path: &str, text: &str| File { is_executable: is_executable(path, text), bytes: to_bytes(text).into() };
        let files = files.iter().map(|(path, text)| (path.clone(), file(path, text))).collect();
        Self { name: name.into(), files, ..Self::default() }
    }

    /// The files as the library stores them. A link becomes a copy of the skill's own file or folder that it points to.
    pub fn into_texts(self) -> Result<Files> {
        let (mut texts, mut allowance) = (Files::new(), Allowance::default());
        let mut add = |path: String, file: &File| {
            let bytes = allowance.read(&path, &file.bytes[..])?;
            let text = match path.as_str() {
                SKILL_FILE => String::from_utf8(decoded(&bytes)).ok().filter(|text| !text.contains('\0')),
                _ => Some(from_bytes(bytes)),
            };
            texts.insert(path, text.ok_or_else(|| Error::invalid("SKILL.md is not text in UTF-8"))?);
            Ok::<_, Error>(())
        };
        self.files.iter().try_for_each(|(path, file)| add(path.clone(), file))?;
        for (link, target) in &self.links {
            let target = resolve(link, target).unwrap_or_default();
            let copies = self.files.iter().filter_map(|(path, file)| {
                let rest = path.strip_prefix(&target).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
                Some((format!("{link}{rest}"), file))
            });
            if copies.clone().next().is_none() {
                return Err(Error::invalid(format!("{link} is a link that leads out of the skill's files")));
            }
            copies.into_iter().try_for_each(|(path, file)| add(path, file))?;
        }
        Ok(texts)
    }

    /// The files that make up the skill for an agent.
    pub fn shipped(&self) -> impl Iterator<Item = (&String, &File)> {
        self.files.iter().filter(|(path, _)| is_shipped(path))
    }

    /// Changes with any shipped file. Line endings and a BOM count only outside Markdown, where they can break a script.
    pub fn digest(&self) -> String {
        let content = |path: &str, file: &File| match str::from_utf8(&file.bytes) {
            Ok(text) if path.ends_with(".md") => digest(&text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n")),
            _ => digest(&(digest_bytes(&file.bytes), file.is_executable)),
        };
        digest(&Vec::from_iter(self.shipped().map(|(path, file)| (path, content(path, file)))))
    }

    pub fn instructions(&self) -> Result<&str> {
        if let Some(cause) = &self.unreadable {
            return Err(Error::invalid(cause));
        }
        let file = self.files.get(SKILL_FILE).ok_or_else(|| Error::invalid(format!("there is no {SKILL_FILE}")))?;
        let text = str::from_utf8(&file.bytes).map_err(|_| Error::invalid(format!("{SKILL_FILE} is not UTF-8")))?;
        Ok(text.trim_start_matches('\u{FEFF}'))
    }

    pub fn document(&self) -> Result<SkillDocument> {
        SkillDocument::parse(self.instructions()?)
    }
}

/// What programs leave beside files, and make again when it is gone.
pub fn is_litter(name: &str) -> bool {
    matches!(name, "__pycache__" | ".pytest_cache" | ".mypy_cache" | ".ruff_cache" | ".DS_Store" | "__MACOSX")
}

/// A file or folder that is not the author's work, and is not even read: litter, history and installed dependencies.
pub fn is_foreign(name: &str) -> bool {
    is_litter(name) || matches!(name, ".git" | "node_modules" | ".venv" | "venv" | ".tox")
}

/// Neither imported nor packaged. Hidden files are where keys and other tools' state live.
pub fn is_left_out(name: &str) -> bool {
    name.starts_with('.') || is_foreign(name)
}

pub fn is_shipped(path: &str) -> bool {
    path.split_once('/').is_none_or(|(top, _)| top != EVALS_FOLDER)
        && !is_record(path)
        && !path.split('/').any(is_left_out)
}

impl File {
    /// Nothing for a picture or another binary file.
    pub fn text(&self) -> Option<&str> {
        str::from_utf8(&self.bytes).ok().filter(|text| !text.contains('\0'))
    }
}

/// Counts files as they are read, and refuses the first that passes a limit.
#[derive(Default)]
pub struct Allowance {
    files: usize,
    bytes: u64,
}

impl Allowance {
    pub fn read(&mut self, path: &str, source: impl Read) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let read = source.take(MAX_BYTES - self.bytes + 1).read_to_end(&mut bytes);
        self.bytes += read.map_err(|error| Error::invalid(format!("reading {path}: {error}")))? as u64;
        self.files += 1;
        if self.files > MAX_FILES || self.bytes > MAX_BYTES {
            return Err(too_large());
        }
        Ok(bytes)
    }
}

pub fn too_large() -> Error {
    Error::too_large(format!("the skill has more than {MAX_FILES} files or {} MiB", MAX_BYTES >> 20))
}
