//! Finds and reads the skills that are to be imported.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::folder::{check_files, find_skills, hidden_files, read_folder};
use crate::domain::error::{Context, Result};
use crate::domain::evolution::Evolution;
use crate::domain::gate::bundle::{MAX_BYTES, is_foreign, is_left_out, too_large};
use crate::domain::gate::records::is_result;
use crate::domain::skill_document::{Files, SKILL_FILE, SkillDocument};
use crate::engine::agents::installed::MARKER;
use crate::formats::skill_archive;

/// The hidden folders in which agents keep a project's or a person's skills.
const AGENT_FOLDERS: [&str; 6] = [".claude", ".agents", ".codex", ".cursor", ".gemini", ".opencode"];

/// A skill as it lies in a folder or an archive.
pub struct Source {
    pub name: String,
    pub files: Files,
    pub left_out: Vec<String>,
}

/// The skills' folders and `.skill` files at or below `root`.
pub fn find(root: &Path) -> Vec<PathBuf> {
    if root.is_file() {
        let folder = std::path::absolute(root).ok().and_then(|file| Some(file.parent()?.to_owned()));
        return vec![folder.filter(|_| root.ends_with(SKILL_FILE)).unwrap_or(root.into())];
    }
    // The rest of an xskill home is its candidates, copies and logs.
    let root = Some(root.join("skill"))
        .filter(|skills| skills.is_dir() && root.join("config.yaml").is_file())
        .unwrap_or(root.into());
    let is_searched = |name: &str| !is_left_out(name) || AGENT_FOLDERS.contains(&name);
    let is_skill = |path: &Path| {
        path.join(SKILL_FILE).is_file() || path.is_file() && path.extension().is_some_and(|ending| ending == "skill")
    };
    // xskill keeps a placeholder on the branch `baby` until it has learned something.
    let is_placeholder = |path: &Path| {
        std::fs::read_to_string(path.join(".git/HEAD")).is_ok_and(|head| head.trim().ends_with("heads/baby"))
    };
    let found = find_skills(WalkDir::new(root).follow_links(true).max_depth(8), is_searched, is_skill).flatten();
    found.filter(|path| !is_placeholder(path) && !path.join(MARKER).exists()).collect()
}

/// The name is that of the skill's folder in the zip, and may be empty.
fn read_archive(path: &Path) -> Result<Source> {
    if path.metadata().context("reading it")?.len() > MAX_BYTES {
        return Err(too_large());
    }
    let mut bundle = skill_archive::read(&std::fs::read(path).context("reading it")?)?;
    let is_kept = |path: &str| !path.split('/').any(is_left_out) && !is_result(path);
    let is_hidden = |path: &&String| path.split('/').any(is_left_out) && !path.split('/').any(is_foreign);
    let left_out = bundle.files.keys().chain(bundle.links.keys()).filter(is_hidden).cloned().collect();
    bundle.files.retain(|path, _| is_kept(path));
    bundle.links.retain(|path, _| is_kept(path));
    let (name, files) = (bundle.name.clone(), bundle.into_texts()?);
    check_files(&files).map(|()| Source { name, files, left_out })
}

pub fn read(path: &Path) -> Result<Source> {
    let Source { name: folder, mut files, left_out } = if path.is_dir() {
        Source { name: String::new(), files: read_folder(path, |path| !is_result(path))?, left_out: hidden_files(path) }
    } else {
        read_archive(path)?
    };
    let whole = path.canonicalize().unwrap_or(path.into());
    let folder =
        if folder.is_empty() { whole.file_stem().unwrap_or_default().to_string_lossy().into() } else { folder };
    let text = SkillDocument::mended(&files[SKILL_FILE], &folder)?;
    let name = SkillDocument::parse(&text)?.name;
    files.insert(SKILL_FILE.into(), text);
    Evolution::of(&files).map(|_| Source { name, files, left_out })
}
