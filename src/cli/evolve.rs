//! `evolve`.

use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use clap::{ArgGroup, Args};
use itertools::Itertools;

use super::input::read_text;
use super::output::Output;
use super::{Options, settings};
use crate::domain::error::{Context, Error, Result};
use crate::domain::evolution::{Evolution, Lessons};
use crate::domain::skill_document::SKILL_FILE;
use crate::engine::skills::edit::MAX_SKILL_BYTES;
use crate::engine::skills::evolve::{Evolved, evolve_folder, evolved_folders, folder_named};

#[derive(Args)]
#[command(group(ArgGroup::new("which").args(["skill", "name", "path", "all"]).multiple(true).required(true)))]
#[command(group(ArgGroup::new("what").args(["stdin", "json_file", "data", "stitch_only"])))]
pub struct Evolve {
    /// The skill's name: a folder in the skills root, or else a stored skill
    skill: Option<String>,
    /// Catches lessons that were given after --json, so that the error can say where they go
    #[arg(hide = true)]
    stray: Option<String>,
    /// The same, as an option
    #[arg(long)]
    name: Option<String>,
    /// The skill's folder. It goes before a name
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// Where names are looked for [default: ~/.claude/skills, then the project's .claude/skills]
    #[arg(long, value_name = "DIR")]
    skills_root: Option<PathBuf>,
    /// Change the stored skill, even if a folder has its name
    #[arg(long, conflicts_with_all = ["path", "skills_root", "all"])]
    stored: bool,
    /// Read the lessons, as JSON, from standard input
    #[arg(long)]
    stdin: bool,
    /// Read the lessons from a file
    #[arg(long, value_name = "FILE")]
    json_file: Option<PathBuf>,
    /// The lessons, such as {"preferences": ["Answer in a table"]}
    #[arg(long, value_name = "JSON")]
    data: Option<String>,
    /// Take the given entries out instead
    #[arg(long, conflicts_with_all = ["stitch_only", "all"])]
    remove: bool,
    /// Only make the block again from evolution.json
    #[arg(long)]
    stitch_only: bool,
    /// Stitch every skill in the skills root that has an evolution.json
    #[arg(long, visible_alias = "align-all", conflicts_with_all = ["skill", "name", "path", "stdin", "json_file", "data"])]
    all: bool,
    /// Print the merged JSON and the stitched SKILL.md, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl Evolve {
    pub(super) async fn run(self, options: &Options, output: Output) -> Result<ExitCode> {
        if self.skill.iter().chain(&self.stray).any(|word| word.trim_start().starts_with('{')) {
            return Err(Error::usage("the lessons go after --data").with_hint("--json only asks for output in JSON."));
        } else if self.stray.is_some() || self.skill.is_some() && self.name.is_some() {
            return Err(Error::usage("name one skill"));
        }
        let roots = match &self.skills_root {
            Some(root) => vec![root.clone()],
            None => settings::agent_homes()?.skills_roots(&settings::current_folder()?),
        };
        if self.all {
            let stitch = |folder: PathBuf| {
                evolve_folder(&folder, &Lessons::default(), self.dry_run).map_err(|error| (folder, error))
            };
            let present = roots.iter().filter(|root| self.skills_root.is_some() || root.exists());
            let folders: Vec<_> = present.map(|root| evolved_folders(root)).flatten_ok().try_collect()?;
            let (done, failed): (Vec<_>, Vec<_>) = folders.into_iter().map(stitch).partition_result();
            failed.iter().for_each(|(folder, error)| output.warn(format_args!("error: {}: {error}", folder.display())));
            let nothing = || format!("Stitched no skill in {}.", roots.iter().map(|root| root.display()).join(" or "));
            output.print(&done, |done| {
                if done.is_empty() { nothing() } else { done.iter().map(|evolved| self.summary(evolved)).join("\n") }
            })?;
            return Ok(if failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        let (lessons, name) = (self.lessons()?, self.name.as_deref().or(self.skill.as_deref()).unwrap_or_default());
        if self.path.is_none() && !matches!(Path::new(name).components().collect_vec()[..], [Component::Normal(_)]) {
            return Err(Error::usage("a skill's name is no path").with_hint("Give a folder with --path."));
        }
        let folder = self.path.clone().or_else(|| folder_named(&roots, name)).unwrap_or(roots[0].join(name));
        let folder = std::path::absolute(folder).context("finding the folder")?;
        let has_library = || {
            options
                .settings()
                .map(|(home, settings)| settings.remote.url.is_some() || settings::has_library(&home, &settings))
        };
        let is_stored = self.stored
            || self.path.is_none() && self.skills_root.is_none() && !folder.join(SKILL_FILE).exists() && has_library()?;
        let evolved = match is_stored {
            true => options.agent_side(output.clone()).await?.backend.evolve(name, &lessons, self.dry_run).await?,
            false => evolve_folder(&folder, &lessons, self.dry_run)?,
        };
        lessons.warning().into_iter().for_each(|warning| output.warn(format_args!("warning: {warning}")));
        output.print(&evolved, |evolved| self.summary(evolved)).map(|()| ExitCode::SUCCESS)
    }

    fn lessons(&self) -> Result<Lessons> {
        let file = self.json_file.as_deref().or(self.stdin.then_some(Path::new("-")));
        let given = match file.map(|file| read_text(file, MAX_SKILL_BYTES as u64)).transpose()?.or(self.data.clone()) {
            Some(text) => Evolution::parse(&text)
                .map_err(|error| Error { message: error.message.replace("evolution.json", "the lessons"), ..error })?,
            None if self.stitch_only => Evolution::default(),
            None => {
                return Err(Error::usage("give the lessons with --stdin, --json-file or --data, or use --stitch-only"));
            }
        };
        Ok(if self.remove {
            Lessons { remove: given, ..Lessons::default() }
        } else {
            Lessons { add: given, ..Lessons::default() }
        })
    }

    fn summary(&self, Evolved { skill, version, changed, evolution, text }: &Evolved) -> String {
        match (changed, version) {
            _ if self.dry_run => {
                format!("{skill} would have this evolution.json:\n\n{evolution:#}\n\nand this SKILL.md:\n\n{text}")
            }
            (false, _) => format!("{skill} is up to date."),
            (true, Some(version)) => format!("Saved the stored skill {skill}. Version {version} is served."),
            (true, None) => format!("Updated {skill}."),
        }
    }
}
