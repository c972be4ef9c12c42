//! The commands of the release gate. On a folder, none of them opens a database.

mod evals;
mod figures;
mod release;
mod scan;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, Subcommand};
use itertools::Itertools;

use super::output::Output;
use super::{Options, settings};
use crate::domain::error::{Error, Result};
use crate::domain::gate::records::DIST_FOLDER;
use crate::domain::page::Window;
use crate::domain::settings::Settings;
use crate::domain::skill_document::is_valid_name;
use crate::engine::Engine;
use crate::engine::gate::folder::{self, Folder};
use crate::engine::gate::stored::{self, StoredSkill};
use crate::engine::gate::{Bench, Shelf, changes};

#[derive(Subcommand)]
pub enum Command {
    /// Write, run and report the eval suites of skills
    #[command(subcommand)]
    Evals(evals::Command),
    /// Check that skills follow the Agent Skills standard and would work elsewhere
    Validate(Targets),
    /// Look for security problems in skills
    Scan(scan::Scan),
    /// Write registry.json, with each skill's status and figures
    Registry(release::Registry),
    /// Rule each skill certified, provisional or blocked
    Gate(release::Gate),
    /// Build a .skill file of each skill that is not blocked
    Package(release::Package),
}

#[derive(Args)]
pub struct Targets {
    /// Folders of skills, or names of stored skills [default: all stored skills]
    #[arg(value_name = "FOLDER|NAME")]
    targets: Vec<PathBuf>,
    /// Only the skills in a folder that changed since this git revision
    #[arg(long, value_name = "REF")]
    changed_since: Option<String>,
    /// A stored skill's version [default: the one that is served]
    #[arg(long = "skill-version", value_name = "N")]
    version: Option<i32>,
}

/// The skills that a command was given.
struct Library {
    settings: Settings,
    output: Output,
    folders: Vec<Folder>,
    stored: Option<(Arc<Engine>, Vec<StoredSkill>)>,
    /// The path that was given, if it was the only one.
    root: Option<PathBuf>,
}

impl Command {
    pub(super) async fn run(self, options: &Options, output: Output) -> Result<ExitCode> {
        let open = async |targets: &Targets| targets.open(options, output.clone()).await;
        let succeeded = match self {
            Self::Evals(evals) => evals.run(open(evals.targets()).await?).await?,
            Self::Validate(targets) => release::validate(&open(&targets).await?).await?,
            Self::Scan(scan) => scan.run(&open(&scan.targets).await?).await?,
            Self::Registry(registry) => registry.run(&open(&registry.targets).await?).await?,
            Self::Gate(gate) => gate.run(&open(&gate.targets).await?).await?,
            Self::Package(package) => package.run(&open(&package.targets).await?).await?,
        };
        Ok(if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

impl Targets {
    async fn open(&self, options: &Options, output: Output) -> Result<Library> {
        let (home, settings) = options.settings()?;
        let may_be_stored = settings::has_library(&home, &settings);
        let is_name =
            |target: &&PathBuf| may_be_stored && !target.exists() && target.to_str().is_some_and(is_valid_name);
        let (names, paths): (Vec<_>, Vec<_>) = self.targets.iter().partition(is_name);
        let wants_stored = paths.is_empty() || !names.is_empty();
        if wants_stored && self.changed_since.is_some() {
            return Err(Error::usage("--changed-since needs a folder in a git repository"));
        }
        if self.version.is_some() && (names.len(), paths.len()) != (1, 0) {
            return Err(Error::usage("--skill-version needs the name of one stored skill"));
        }
        let stored = match wants_stored {
            true if !may_be_stored => {
                return Err(Error::usage("no skill is stored yet").with_hint("Name a folder of skills."));
            }
            true => Some(self.stored(options, output.clone(), &names).await?),
            false => None,
        };
        let root = paths.first().filter(|_| self.targets.len() == 1).map(PathBuf::from);
        Ok(Library { folders: self.folders(&paths)?, stored, root, settings, output })
    }

    fn folders(&self, paths: &[&PathBuf]) -> Result<Vec<Folder>> {
        let (mut folders, mut seen) = (Vec::new(), HashSet::new());
        for folder in paths.iter().map(|path| folder::find(path)).flatten_ok() {
            let folder = folder?;
            let is_wanted =
                self.changed_since.as_ref().map_or(Ok(true), |since| changes::has_changed(&folder, since))?;
            folders.extend((is_wanted && seen.insert(folder.path.clone())).then_some(folder));
        }
        Ok(folders)
    }

    async fn stored(
        &self,
        options: &Options,
        output: Output,
        names: &[&PathBuf],
    ) -> Result<(Arc<Engine>, Vec<StoredSkill>)> {
        let super::Context { engine, user, .. } = options.known_context(output).await?;
        let mut skills = Vec::new();
        for name in names.iter().unique() {
            skills.push(stored::find(&engine, user, &name.to_string_lossy(), self.version).await?);
        }
        if names.is_empty() {
            skills = stored::list(&engine, user, &Window::default()).await?.items;
        }
        Ok((engine, skills))
    }
}

impl Library {
    fn shelves(&self) -> Vec<Shelf<'_>> {
        let stored = self
            .stored
            .iter()
            .flat_map(|(engine, skills)| skills.iter().map(|skill| Shelf::Stored(engine, skill.clone())));
        self.folders.iter().cloned().map(Shelf::Folder).chain(stored).collect()
    }

    fn bench(&self, max_tokens: Option<u64>) -> Bench<'_> {
        Bench::new(&self.settings, self.output.display.clone(), max_tokens)
    }

    /// Where a file about all the skills goes. Inside a skill it goes in `evals/`, or it would change the skill.
    fn destination(&self, given: Option<&Path>, name: &str) -> Result<PathBuf> {
        match (given, &self.root, &self.folders[..]) {
            (Some(path), _, folders) if folders.iter().any(|folder| folder.would_ship(path)) => {
                Err(Error::usage(format!("{} would become a part of the skill that it lies in", path.display()))
                    .with_hint(format!("Write it outside the skill, or to its {DIST_FOLDER}/{name}.")))
            }
            (Some(path), ..) => Ok(path.into()),
            (_, Some(root), [skill]) if skill.path == *root || root.is_file() => skill.record(name),
            (_, Some(root), _) => Ok(root.join(name)),
            _ => Ok(name.into()),
        }
    }

    /// Reports that one skill failed, while the others go on.
    fn complain(&self, shelf: &Shelf, error: &Error) {
        self.output.error(&Error { message: format!("{}: {error}", shelf.name()), ..error.clone() });
    }
}
