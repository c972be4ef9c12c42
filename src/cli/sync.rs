//! `sync`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use itertools::Itertools;

use super::agent_side::AgentSide;
use super::output::{count, table, word};
use super::settings;
use super::skills::Findings;
use crate::domain::error::{Error, Result};
use crate::engine::agents::projects::Projects;
use crate::engine::agents::sync::{Action, DEFAULT_LIMIT, Entry, Plan, Synced, sync};

#[derive(Args)]
pub struct Sync {
    /// Where to write [default: ~/.claude/skills and ~/.agents/skills]
    folder: Option<PathBuf>,
    /// Write the skills of the project that you are in, or of the one named, into the project
    #[arg(long, value_name = "NAME")]
    project: Option<Option<String>>,
    /// The most skills to install
    #[arg(long, default_value_t = DEFAULT_LIMIT)]
    limit: usize,
    /// Install every skill
    #[arg(long, conflicts_with = "limit")]
    all: bool,
    /// Also keep your profile in a marked block of this file, such as ~/.claude/CLAUDE.md
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Take back all that sync wrote to the places that the other options name
    #[arg(long)]
    remove: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    findings: Findings,
}

impl Sync {
    pub(super) async fn run(self, side: &AgentSide) -> Result<ExitCode> {
        let plan = self.plan(&side.projects)?;
        if !plan.dry_run && !plan.remove {
            side.deliver_spool(&side.settings.exclude).await?;
            side.stand_in().await;
        }
        let synced = sync(&side.backend, &plan).await?;
        side.output.print(&synced, |synced| summary(synced, &plan))?;
        Ok(if synced.skills.iter().any(|entry| entry.action == Action::Failed) {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        })
    }

    fn plan(self, projects: &Projects) -> Result<Plan> {
        let (homes, here) = (settings::agent_homes()?, settings::current_folder()?);
        let (personal, of_project) = (homes.personal(), homes.of_project(&here));
        let (targets, neighbours) = match (self.folder, &self.project) {
            (Some(folder), _) => (vec![here.join(folder)], Vec::new()),
            (None, Some(_)) => (of_project.shared, [of_project.others, personal.shared, personal.others].concat()),
            (None, None) => (personal.shared, personal.others),
        };
        // One of the folders is often a link to the other.
        let targets = targets.into_iter().unique_by(|target| target.canonicalize().unwrap_or(target.clone())).collect();
        let name = |given: Option<String>| match given {
            Some(name) if name.starts_with(['.', '/', '~']) || name.contains('/') && Path::new(&name).exists() => {
                Err(Error::usage(format!("--project takes a project's name, and {name} is a path"))
                    .with_hint("A folder to write to goes first: skillmill sync FOLDER --project"))
            }
            given => given
                .or_else(|| projects.of(&here.to_string_lossy()))
                .ok_or_else(|| Error::usage("this folder is no project").with_hint("Run it in the project's folder.")),
        };
        let project = self.project.map(name).transpose()?;
        Ok(Plan {
            targets,
            neighbours,
            project,
            limit: if self.all { usize::MAX } else { self.limit },
            profile: self.profile,
            remove: self.remove,
            dry_run: self.dry_run,
            accepting: self.findings.accepting(),
        })
    }
}

fn summary(synced: &Synced, plan: &Plan) -> String {
    let row = |entry: &Entry| {
        let scripts = (!entry.scripts.is_empty()).then(|| format!("holds scripts: {}", entry.scripts.join(", ")));
        let place =
            if entry.action == Action::Failed { format!("{}: ", entry.folder.display()) } else { String::new() };
        let version = entry.version.map(|version| version.to_string()).unwrap_or_default();
        [
            entry.name.clone(),
            version,
            word(&entry.action).replace("took_back", "your edit saved"),
            place + &entry.note.clone().or(scripts).unwrap_or_default(),
        ]
    };
    let places = plan.targets.iter().map(|target| Path::display(target)).join(" and ");
    let mut parts = vec![match (synced.skills.is_empty(), &plan.project) {
        (true, _) if plan.remove => format!("Nothing in {places} was written by this library."),
        (true, Some(project)) => format!("No skill belongs to the project {project}."),
        _ => format!(
            "In {places}:\n\n{}",
            table(&["SKILL", "VERSION", "ACTION", "NOTE"], synced.skills.iter().map(row).unique())
        ),
    }];
    let projects =
        synced.projects.iter().map(|(project, skills)| format!("{project} has {}", count(skills, "skill"))).join(", ");
    parts.extend((!projects.is_empty()).then(|| {
        format!("A project's skills go into that project: {projects}. Run `skillmill sync --project` there.")
    }));
    parts.extend(
        (synced.past_limit > 0).then(|| format!("{} more are past the limit. --all installs them.", synced.past_limit)),
    );
    parts.extend(
        synced
            .profile
            .zip(plan.profile.as_ref())
            .map(|(action, path)| format!("Profile in {}: {}.", path.display(), word(&action))),
    );
    parts.extend(plan.dry_run.then(|| "This was a dry run, and nothing was changed.".into()));
    parts.join("\n\n")
}
