//! Keeps agents' folders equal to the best of the library, and brings the edits made there back.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;

use super::backend::Backend;
use super::installed::{Installed, MARKER, Marker};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::evolution::EVOLUTION_FILE;
use crate::domain::skill::SkillState;
use crate::domain::skill_document::{Files, SKILL_FILE, SkillDocument, is_executable, is_valid_name};
use crate::engine::skills::acceptances::{self, Accepting};

pub const DEFAULT_LIMIT: usize = 20;
const EVOLVE: (&str, &str) = ("evolve", include_str!("../../../seeds/skills/evolve/SKILL.md"));

pub struct Plan {
    pub targets: Vec<PathBuf>,
    /// Other folders that the same agents read. A skill there is not shadowed either.
    pub neighbours: Vec<PathBuf>,
    /// Only the skills of this project. Without one, only those that belong to none.
    pub project: Option<String>,
    pub limit: usize,
    /// The file to keep the profile in.
    pub profile: Option<PathBuf>,
    pub remove: bool,
    pub dry_run: bool,
    /// For the edits in the folders.
    pub accepting: Accepting,
}

#[derive(Debug, Default, Serialize)]
pub struct Synced {
    pub skills: Vec<Entry>,
    /// How many skills each other project has.
    pub projects: BTreeMap<String, usize>,
    /// The skills that the limit left out.
    pub past_limit: usize,
    /// What became of the profile's file, if one was named.
    pub profile: Option<Action>,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    pub name: String,
    pub folder: PathBuf,
    pub action: Action,
    pub version: Option<i32>,
    /// The files that an agent could run.
    pub scripts: Vec<String>,
    pub note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Installed,
    Updated,
    Unchanged,
    Removed,
    /// An edit in the folder became the user's own version.
    TookBack,
    /// A skill that `sync` did not write has its name.
    Skipped,
    /// The folder was left as it is, for the reason in the note.
    Failed,
}

impl Synced {
    fn add(&mut self, folder: &Path, action: Action, marker: Option<&Marker>, note: Option<String>) {
        let scripts = marker.iter().flat_map(|marker| &marker.files).filter(|(path, text)| is_script(path, text));
        let (name, scripts) = (name_of(folder), scripts.map(|(path, _)| path.clone()).collect());
        let version = marker.filter(|marker| marker.owner.is_some()).map(|marker| marker.version);
        self.skills.push(Entry { name, folder: folder.into(), action, version, scripts, note });
    }

    fn record(&mut self, folder: &Path, action: Action, marker: Option<&Marker>, result: Result<()>) {
        match result {
            Ok(()) => self.add(folder, action, marker, None),
            Err(error) => self.add(folder, Action::Failed, None, Some(error.message)),
        }
    }
}

fn is_script(path: &str, text: &str) -> bool {
    is_executable(path, text)
        || [".sh", ".py", ".js", ".mjs", ".ts", ".rb", ".ps1", ".bat"].iter().any(|ending| path.ends_with(ending))
}

fn name_of(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into()
}

pub async fn sync(backend: &Backend, plan: &Plan) -> Result<Synced> {
    let (owner, mut synced) = (backend.owner().await?.uuid, Synced::default());
    let (mut ours, mut stuck, mut taken) = (BTreeMap::new(), BTreeSet::new(), BTreeMap::new());
    for root in plan.targets.iter().chain(&plan.neighbours).unique() {
        for folder in root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).sorted() {
            let is_target = plan.targets.contains(root);
            // Another agent's folder may link to one that we wrote.
            let real = folder.canonicalize().ok().filter(|_| !is_target).unwrap_or(folder.clone());
            match Marker::of(&real).filter(|marker| marker.owner.as_ref().is_none_or(|known| *known == owner)) {
                Some(marker) if is_target => {
                    match take_back(backend, plan, folder.clone(), marker, &mut synced).await {
                        Ok(installed) => drop(ours.insert(folder, installed)),
                        Err(error) if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Refused) => {
                            return Err(error);
                        }
                        Err(error) => {
                            synced.record(&folder, Action::Failed, None, Err(error));
                            stuck.insert(folder);
                        }
                    }
                }
                Some(_) => {}
                None => taken.extend(names_in(&folder).into_iter().map(|name| (name, folder.clone()))),
            }
        }
    }

    let wanted = if plan.remove { Vec::new() } else { choose(backend, plan, &owner, &taken, &mut synced).await? };
    let mut versions = BTreeMap::new();
    for ((name, marker), target) in wanted.iter().cartesian_product(&plan.targets) {
        let folder = target.join(name);
        let (action, result) = match ours.remove(&folder) {
            _ if stuck.contains(&folder) => continue,
            Some(installed) if installed.marker == *marker && installed.present == marker.files => {
                (Action::Unchanged, Ok(()))
            }
            Some(installed) => (Action::Updated, if plan.dry_run { Ok(()) } else { installed.update(marker) }),
            None => (Action::Installed, if plan.dry_run { Ok(()) } else { marker.install(&folder) }),
        };
        versions.extend((result.is_ok() && marker.owner.is_some()).then(|| (name.clone(), marker.version)));
        synced.record(&folder, action, Some(marker), result);
    }
    for (folder, installed) in ours {
        synced.record(&folder, Action::Removed, None, if plan.dry_run { Ok(()) } else { installed.remove() });
    }
    if let Some(path) = &plan.profile {
        let profile = backend.profile().await?.filter(|_| !plan.remove);
        synced.profile = Some(super::profile_file::write(path, profile.as_deref(), plan.dry_run)?);
    }
    if !plan.dry_run {
        backend.note_installed(&versions).await?;
    }
    Ok(synced)
}

/// An agent may know a skill by its folder or by its frontmatter, and knows a command by its file.
fn names_in(entry: &Path) -> Vec<String> {
    if entry.parent().is_some_and(|root| root.ends_with("commands")) {
        return name_of(entry).strip_suffix(".md").map(str::to_owned).into_iter().collect();
    }
    let is_someones = [SKILL_FILE, "skill.md", MARKER, ".git"].iter().any(|name| entry.join(name).exists());
    if entry.is_dir() && !entry.is_symlink() && !is_someones {
        return Vec::new();
    }
    let text = std::fs::read_to_string(entry.join(SKILL_FILE)).unwrap_or_default();
    [name_of(entry)].into_iter().chain(SkillDocument::parse(&text).map(|document| document.name)).collect()
}

/// Fails if the folder holds an edit that the library does not serve, since writing to it would lose that.
async fn take_back(
    backend: &Backend,
    plan: &Plan,
    folder: PathBuf,
    marker: Marker,
    synced: &mut Synced,
) -> Result<Installed> {
    let (name, installed) = (name_of(&folder), Installed::read(folder, marker)?);
    if !installed.is_edited() {
        return Ok(installed);
    }
    let conflict = |cause: String| Error::new(ErrorKind::Conflict, cause);
    if installed.marker.owner.is_none() {
        return Err(conflict(
            "you have changed it; delete its .skillmill.json to make it yours, or the folder to get ours".into(),
        ));
    }
    if !plan.dry_run {
        let changed = |these: &Files, those: &Files| {
            let is_needed = |path: &str, text: &String| {
                matches!(path, SKILL_FILE | EVOLUTION_FILE) || those.get(path) != Some(text)
            };
            these
                .iter()
                .filter(|(path, text)| is_needed(path, text))
                .map(|(path, text)| (path.clone(), text.clone()))
                .collect()
        };
        let (written, present) = (&installed.marker.files, &installed.present);
        let with_way_out = |error: Error| match error.kind {
            ErrorKind::NotFound => conflict(format!(
                "you have changed it, and {error}. Delete its {MARKER} to keep it as your own, or the folder to drop it"
            )),
            ErrorKind::Invalid if error.message.contains(acceptances::FOUND) => {
                conflict(format!("{error}. If you trust that, sync again with --accept ID --reason TEXT"))
            }
            _ => error,
        };
        let taken =
            backend.take_back(&name, changed(written, present), changed(present, written), &plan.accepting).await;
        if let Some(version) = taken.map_err(with_way_out)?.set_aside {
            return Err(conflict(format!(
                "your edit and the library changed the same lines. Yours is saved as version {version}: \
                `skillmill skills rollback {name} {version}` serves it, and deleting the folder takes the library's"
            )));
        }
    }
    synced.add(&installed.folder, Action::TookBack, None, None);
    Ok(installed)
}

/// The most used first, then those with the most conversations behind them.
async fn choose(
    backend: &Backend,
    plan: &Plan,
    owner: &str,
    taken: &BTreeMap<String, PathBuf>,
    synced: &mut Synced,
) -> Result<Vec<(String, Marker)>> {
    let mut skills = backend.skills().await?;
    skills.retain(|skill| skill.state != SkillState::Baby && is_valid_name(&skill.name));
    skills.sort_by_key(|skill| (skill.idle_since.is_some(), Reverse((skill.use_count, skill.conversations))));
    let (mut wanted, ships_evolve) =
        (Vec::new(), plan.project.is_none() && skills.iter().all(|skill| skill.name != EVOLVE.0));
    for skill in skills {
        if skill.project != plan.project {
            skill.project.into_iter().for_each(|project| *synced.projects.entry(project).or_default() += 1);
        } else if let Some(folder) = taken.get(&skill.name) {
            let note = Some(format!("{} is there already, and was not written by this library", folder.display()));
            synced.add(&plan.targets[0].join(&skill.name), Action::Skipped, None, note);
        } else if wanted.len() == plan.limit {
            synced.past_limit += 1;
        } else {
            let shown = backend.skill(&skill.name).await?;
            wanted.push((skill.name, Marker { owner: Some(owner.into()), version: shown.version, files: shown.files }));
        }
    }
    if ships_evolve && !taken.contains_key(EVOLVE.0) {
        wanted.push((
            EVOLVE.0.into(),
            Marker { owner: None, version: 0, files: Files::from([(SKILL_FILE.into(), EVOLVE.1.into())]) },
        ));
    }
    Ok(wanted)
}
