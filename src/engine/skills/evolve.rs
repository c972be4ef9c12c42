//! Merges lessons into a skill's `evolution.json` and stitches them into its `SKILL.md`, in a folder or in the library.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::edit::{MAX_SKILL_BYTES, save};
use super::{Skill, finish, versions};
use crate::domain::error::{Context, Error, Result};
use crate::domain::evolution::{EVOLUTION_FILE, Evolution, Lessons, unstitch};
use crate::domain::ids::UserId;
use crate::domain::skill_document::{Files, SKILL_FILE};
use crate::engine::Engine;
use crate::engine::disk::replace_file;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Evolved {
    /// The folder, or the name of a stored skill.
    pub skill: String,
    /// The version on main, for a stored skill.
    pub version: Option<i32>,
    pub changed: bool,
    #[schema(value_type = Object)]
    pub evolution: serde_json::Value,
    /// The `SKILL.md`, stitched.
    pub text: String,
}

fn evolve(skill: String, before: &Files, lessons: &Lessons) -> Result<(Files, Evolved)> {
    let mut files = before.clone();
    lessons.check(before).and_then(|()| lessons.apply(&mut files))?;
    if [SKILL_FILE, EVOLUTION_FILE].iter().filter_map(|name| files.get(*name)).any(|text| text.len() > MAX_SKILL_BYTES)
    {
        return Err(Error::too_large("SKILL.md and evolution.json may each have at most 1 MiB"));
    }
    let evolution = serde_json::json!(Evolution::of(&files)?);
    let evolved =
        Evolved { skill, version: None, changed: files != *before, evolution, text: files[SKILL_FILE].clone() };
    Ok((files, evolved))
}

pub async fn evolve_stored(
    engine: &Engine,
    user: UserId,
    name: &str,
    lessons: &Lessons,
    dry_run: bool,
) -> Result<Evolved> {
    let mut tx = engine.change_library(user).await?;
    let skill = Skill::named(&mut tx, name).await?;
    skill.require_unfrozen().and(skill.require_text())?;
    let (files, evolved) = evolve(name.into(), &versions::served(&mut tx, &skill).await?.unwrap_or_default(), lessons)?;
    if dry_run {
        return Ok(Evolved { version: skill.version, ..evolved });
    }
    save(&mut tx, &skill, &files, "Evolved by the user.", &Default::default()).await?;
    Ok(Evolved { version: Some(finish(engine, tx, skill.id).await?.version), ..evolved })
}

/// Both files are worked out before either is written, so an error changes neither.
pub fn evolve_folder(folder: &Path, lessons: &Lessons, dry_run: bool) -> Result<Evolved> {
    if !folder.join(SKILL_FILE).is_file() {
        return Err(Error::not_found(format!("there is no SKILL.md in {}", folder.display())));
    }
    // Two agents may end their conversations at once.
    let _turn = File::open(folder)
        .and_then(|folder| folder.lock().map(|()| folder))
        .context(format!("locking {}", folder.display()))?;
    let mut before = Files::new();
    for name in [EVOLUTION_FILE, SKILL_FILE].into_iter().filter(|name| folder.join(name).exists()) {
        before.insert(name.into(), read_file(&folder.join(name))?);
    }
    let (files, evolved) = evolve(folder.display().to_string(), &before, lessons)?;
    // evolution.json is the truth, so it goes first.
    for (name, text) in files.iter().rev().filter(|(name, text)| !dry_run && before.get(*name) != Some(text)) {
        replace_file(&folder.join(name), text.as_bytes(), false)?;
    }
    Ok(evolved)
}

fn read_file(path: &Path) -> Result<String> {
    let mut text = String::new();
    let read = File::open(path).and_then(|file| file.take(MAX_SKILL_BYTES as u64 + 1).read_to_string(&mut text));
    if read.context(format!("reading {}", path.display()))? > MAX_SKILL_BYTES {
        return Err(Error::too_large(format!("{} has more than 1 MiB", path.display())));
    }
    Ok(text)
}

/// The skill's folder in the first of `roots` that has one.
pub fn folder_named(roots: &[PathBuf], name: &str) -> Option<PathBuf> {
    roots.iter().map(|root| root.join(name)).find(|folder| folder.join(SKILL_FILE).exists())
}

/// The folders in `root` that have something to stitch.
pub fn evolved_folders(root: &Path) -> Result<Vec<PathBuf>> {
    let entries = std::fs::read_dir(root).context(format!("reading {}", root.display()))?;
    let has_block =
        |folder: &Path| read_file(&folder.join(SKILL_FILE)).is_ok_and(|text| unstitch(&text) != Evolution::default());
    let is_evolved = |folder: &PathBuf| folder.join(EVOLUTION_FILE).exists() || has_block(folder);
    let mut folders: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).filter(is_evolved).collect();
    folders.sort();
    Ok(folders)
}
