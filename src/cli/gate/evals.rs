//! `evals`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Subcommand};
use futures::StreamExt;
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::{Library, Targets, figures};
use crate::cli::input::read_text;
use crate::cli::output::count;
use crate::cli::signals::StopSignals;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::gate::bundle::MAX_BYTES;
use crate::domain::gate::records::REPORT;
use crate::domain::progress::Unit;
use crate::engine::disk;
use crate::engine::gate::options::{GenerateOptions, RunOptions};
use crate::engine::gate::{Bench, Shelf, generate, report, run};
use crate::models::evals::agent::Agent;

const SKILLS_AT_ONCE: usize = 4;
/// How often, and how long each time, a command waits for a rate limit before it gives up.
const PAUSES: usize = 30;
const PAUSE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

#[derive(Subcommand)]
pub enum Command {
    /// Write the cases that each skill's suite lacks, and have them reviewed
    Generate {
        #[command(flatten)]
        targets: Targets,
        #[command(flatten)]
        options: GenerateOptions,
    },
    /// Run each suite without the skill, with its released version and with the candidate
    Run(Run),
    /// Write an HTML page that compares the versions, with each case's outputs
    Report {
        #[command(flatten)]
        targets: Targets,
        /// [default: report.html in the folder]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Print one skill's suite
    Show(Targets),
    /// Replace one skill's suite with a file, in our format or in skill-creator's
    Import {
        #[command(flatten)]
        targets: Targets,
        #[arg(long, value_name = "FILE")]
        file: PathBuf,
    },
    /// Write each suite as skill-creator's evals/evals.json, or NAME.evals.json for a stored skill
    Export(Targets),
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    targets: Targets,
    #[command(flatten)]
    options: RunOptions,
    #[command(flatten)]
    runner: Runner,
    /// Take the released version from this git revision, not from the last package
    #[arg(long, value_name = "REF")]
    released: Option<String>,
    /// Say what it would cost, and make no call
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
pub struct Runner {
    /// An agent that answers in the model's place, such as "claude -p". It gets the prompt on standard input
    #[arg(long, env = "SKILLMILL_RUNNER", value_name = "COMMAND", hide_env_values = true)]
    runner: Option<String>,
}

#[derive(Serialize)]
struct Named<'a, T> {
    name: &'a str,
    #[serde(flatten)]
    value: T,
}

impl Runner {
    pub(super) fn bench<'a>(&self, library: &'a Library, max_tokens: Option<u64>) -> Result<Bench<'a>> {
        let mut bench = library.bench(max_tokens);
        if let Some(command) = self.runner.as_ref().filter(|command| !command.is_empty()) {
            let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
            let ours = names.filter(|name| name.starts_with("SKILLMILL_")).collect();
            let (timeout, places) = (
                Duration::from_secs(library.settings.model.timeout_seconds),
                crate::cli::settings::agent_homes()?.personal(),
            );
            bench.agent = Some(Agent::new(command, timeout, ours, [places.shared, places.others].concat())?);
        }
        Ok(bench)
    }
}

impl Command {
    pub(super) fn targets(&self) -> &Targets {
        match self {
            Self::Generate { targets, .. } | Self::Report { targets, .. } | Self::Import { targets, .. } => targets,
            Self::Run(Run { targets, .. }) | Self::Show(targets) | Self::Export(targets) => targets,
        }
    }

    pub(super) async fn run(&self, mut library: Library) -> Result<bool> {
        match self {
            Self::Generate { options, .. } => return generate(&library, *options).await,
            Self::Export(_) => return export(&library).await,
            Self::Run(run) => {
                library.folders.iter_mut().for_each(|folder| folder.released_at = run.released.clone());
                // Dropping the work ends the agents, which are out of the terminal's reach.
                let stop = StopSignals::watch()?.nth(1);
                return tokio::select! {
                    succeeded = run.run(&library) => succeeded,
                    () = stop => Err(Error::unavailable("interrupted").with_hint("The same command goes on from here.")),
                };
            }
            Self::Report { out, .. } => {
                let path = library.destination(out.as_deref(), REPORT)?;
                disk::write_output(&path, report::report(&library.bench(None), &library.shelves()).await?.as_bytes())?;
                library.output.print(&json!({"file": path}), |_| format!("Wrote {}.", path.display()))?;
            }
            Self::Show(_) => {
                library.output.print(&json!(only(&library)?.require_suite().await?), |suite| format!("{suite:#}"))?
            }
            Self::Import { file, .. } => import(&library, file).await?,
        }
        Ok(true)
    }
}

impl Run {
    async fn run(&self, library: &Library) -> Result<bool> {
        self.options.validate()?;
        let (bench, shelves) = (self.runner.bench(library, self.options.max_tokens)?, library.shelves());
        let (mut estimates, mut evaluations, mut succeeded) = (Vec::new(), Vec::new(), true);
        for shelf in &shelves {
            let error = if self.dry_run {
                let estimate = run::estimate(&bench, shelf, self.options).await;
                estimate.map(|value| estimates.push(Named { name: shelf.name(), value })).err()
            } else {
                let (mut options, mut latest) = (self.options, None);
                let attempt = async || {
                    latest.insert(run::run(&bench, shelf, &mut options).await?).error.take().map_or(Ok(()), Err)
                };
                let error = patiently(library, attempt).await.err();
                evaluations.extend(latest);
                error
            };
            let Some(error) = error else { continue };
            succeeded = false;
            if ends_batch(library, &bench, shelf, error)? {
                break;
            }
        }
        if self.dry_run {
            let lines = estimates.iter().map(|estimate| figures::estimate(estimate.name, &estimate.value));
            let total = format!(
                "In all, about {} tokens.",
                estimates.iter().map(|estimate| estimate.value.tokens).sum::<usize>()
            );
            library.output.print(&estimates, |_| lines.chain([total]).join("\n"))?;
        } else {
            let total = format!("Spent {} tokens.", bench.cap.spent());
            library.output.print(&evaluations, |all| all.iter().map(figures::evaluation).chain([total]).join("\n"))?;
        }
        Ok(succeeded)
    }
}

async fn generate(library: &Library, options: GenerateOptions) -> Result<bool> {
    options.validate()?;
    let (bench, shelves, mut done) = (library.bench(options.max_tokens), library.shelves(), Vec::new());
    let one =
        async |shelf| (shelf, patiently(library, async || generate::generate(&bench, shelf, options).await).await);
    let mut outcomes = futures::stream::iter(&shelves).map(one).buffered(SKILLS_AT_ONCE);
    while let Some((shelf, outcome)) = outcomes.next().await {
        match outcome {
            Ok(value) => done.push(Named { name: shelf.name(), value }),
            Err(error) if ends_batch(library, &bench, shelf, error.clone())? => break,
            Err(_) => {}
        }
        bench.progress.update("Writing cases", done.len() as u64, Some(shelves.len() as u64), Unit::Items);
    }
    let lines = done.iter().map(|Named { name, value }| {
        let (cases, real) = (count(value.cases, "case"), value.from_conversations);
        let real = if real > 0 { format!(", {real} from real conversations") } else { String::new() };
        format!("{name}: {cases}, {} new{real}, {} rewritten after review.", value.added, value.replaced_after_review)
    });
    library.output.print(&done, |_| lines.chain([format!("Spent {} tokens.", bench.cap.spent())]).join("\n"))?;
    Ok(done.len() == shelves.len())
}

async fn import(library: &Library, file: &Path) -> Result<()> {
    let suite = only(library)?.import_suite(&file.to_string_lossy(), read_text(file, MAX_BYTES)?.as_bytes()).await?;
    library.output.print(&suite, |suite| format!("The suite has {}.", count(suite.cases.len(), "case")))
}

async fn export(library: &Library) -> Result<bool> {
    let (shelves, mut files) = (library.shelves(), Vec::new());
    for shelf in &shelves {
        shelf.export_suite().await.map_or_else(|error| library.complain(shelf, &error), |file| files.push(file));
    }
    library
        .output
        .print(&files, |files| files.iter().map(|file| format!("{} holds the suite.", file.display())).join("\n"))?;
    Ok(files.len() == shelves.len())
}

fn only(library: &Library) -> Result<Shelf<'_>> {
    library.shelves().into_iter().exactly_one().map_err(|_| Error::usage("name exactly one skill"))
}

/// Reports one skill's error, and says whether the others would meet it too.
fn ends_batch(library: &Library, bench: &Bench, shelf: &Shelf, error: Error) -> Result<bool> {
    if error.kind == ErrorKind::Usage {
        return Err(error);
    }
    library.complain(shelf, &error);
    Ok(bench.must_stop(&error))
}

/// Waits out rate limits, as the queue does for a job. Each attempt goes on from what the last one saved.
async fn patiently<T>(library: &Library, mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    for _ in 0..PAUSES {
        match attempt().await {
            Err(error)
                if matches!(error.kind, ErrorKind::Throttled | ErrorKind::Waiting)
                    && error.retry_after <= Some(LONGEST_PAUSE) =>
            {
                library.output.warn(format_args!("waiting: {error}"));
                tokio::time::sleep(error.retry_after.unwrap_or(PAUSE)).await;
            }
            outcome => return outcome,
        }
    }
    attempt().await
}
