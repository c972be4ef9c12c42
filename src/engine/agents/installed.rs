//! A skill's folder that `sync` wrote. A hidden file in it holds what was written, which shows what is ours and what
//! the user has changed since.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::domain::error::{Context, Error, ErrorKind, Result};
use crate::domain::evolution::EVOLUTION_FILE;
use crate::domain::gate::bundle::is_litter;
use crate::domain::skill_document::{Files, SKILL_FILE, is_executable, to_bytes};
use crate::engine::disk::replace_file;
use crate::engine::skills::folder::{check_files, read_folder};

pub const MARKER: &str = ".skillmill.json";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Marker {
    /// The user whose library it came from. Null for the skill that ships with skillmill.
    pub owner: Option<String>,
    pub version: i32,
    pub files: Files,
}

pub struct Installed {
    pub folder: PathBuf,
    pub marker: Marker,
    /// The files that were written as they are now, and the new ones that `SKILL.md` names.
    pub present: Files,
}

impl Marker {
    /// Nothing for a folder that is someone else's, such as a link or a clone.
    pub fn of(folder: &Path) -> Option<Self> {
        let marker: Self = serde_json::from_slice(&fs::read(folder.join(MARKER)).ok()?).ok()?;
        (!folder.is_symlink() && check_files(&marker.files).is_ok()).then_some(marker)
    }

    fn write(&self, folder: &Path) -> Result<()> {
        replace_file(&folder.join(MARKER), &serde_json::to_vec(self).expect("a marker serialises"), false)
    }

    /// A new folder appears whole or not at all. One that exists holds no skill, and keeps its files.
    pub fn install(&self, folder: &Path) -> Result<()> {
        let fill = |folder: &Path| {
            Installed { folder: folder.into(), marker: self.clone(), present: Files::new() }.update(self)
        };
        if folder.is_dir() {
            return fill(folder);
        }
        let (doing, parent) = (format!("writing {}", folder.display()), folder.parent().unwrap_or(folder));
        let scratch = fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent)).context(&doing)?;
        let new = scratch.path().join("new");
        fill(&new)?;
        fs::rename(new, folder).context(&doing)
    }
}

impl Installed {
    pub fn read(folder: PathBuf, marker: Marker) -> Result<Self> {
        let text = read_folder(&folder, |path| path == SKILL_FILE)?.remove(SKILL_FILE).unwrap_or_default();
        let present = read_folder(&folder, |path| {
            marker.files.contains_key(path) || path == EVOLUTION_FILE || text.contains(path)
        })?;
        Ok(Self { folder, marker, present })
    }

    /// A folder without its `SKILL.md` is damaged, not edited.
    pub fn is_edited(&self) -> bool {
        self.present != self.marker.files && self.present.contains_key(SKILL_FILE)
    }

    /// Call it only once any edit has been taken back. The marker goes last, so an interruption looks like an edit that
    /// changes nothing.
    pub fn update(&self, marker: &Marker) -> Result<()> {
        check_files(&marker.files)?;
        let is_in_the_way =
            |path: &&String| !self.present.contains_key(*path) && self.folder.join(path).symlink_metadata().is_ok();
        if let Some(path) = marker.files.keys().find(is_in_the_way) {
            return Err(Error::new(
                ErrorKind::Conflict,
                format!("your own {path} is where the new version has one; move it away"),
            ));
        }
        for (path, text) in marker.files.iter().filter(|(path, text)| self.present.get(*path) != Some(text)) {
            replace_file(&self.folder.join(path), &to_bytes(text), is_executable(path, text))?;
        }
        self.present.keys().filter(|path| !marker.files.contains_key(*path)).try_for_each(|path| self.delete(path))?;
        marker.write(&self.folder)
    }

    /// Files of the user's own stay, and so does their folder. What running the skill left behind goes.
    pub fn remove(&self) -> Result<()> {
        let entries = WalkDir::new(&self.folder).min_depth(1).contents_first(true).into_iter().flatten();
        for entry in entries.filter(|entry| is_litter(&entry.file_name().to_string_lossy())) {
            let path = entry.path();
            let removed = if entry.file_type().is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
            removed.context(format!("removing {}", path.display()))?;
        }
        self.present.keys().map(String::as_str).chain([MARKER]).try_for_each(|path| self.delete(path))
    }

    fn delete(&self, path: &str) -> Result<()> {
        let file = self.folder.join(path);
        fs::remove_file(&file).context(format!("removing {}", file.display()))?;
        // Only an empty folder can be removed this way.
        file.ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(&self.folder))
            .for_each(|folder| drop(fs::remove_dir(folder)));
        Ok(())
    }
}
