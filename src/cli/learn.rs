//! `learn` and `ingest`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use itertools::Itertools;
use serde_json::json;

use super::agent_side::AgentSide;
use super::learn_report::{found, report_problems, summary, unfinished, would_cost};
use super::output::count;
use super::{settings, watch};
use crate::domain::error::{Error, Result};
use crate::engine::agents::backend::Backend;
use crate::engine::agents::watcher::Watcher;
use crate::engine::learn::files::{self, Sources};
use crate::engine::learn::report;
use crate::jobs::foreground;

const RESUME: &str = "Nothing is lost. Run `skillmill learn` again to go on from here.";

#[derive(Args)]
pub struct Learn {
    #[command(flatten)]
    input: Input,
    /// Estimate the tokens that a model would use, and store nothing
    #[arg(long, conflicts_with = "watch")]
    dry_run: bool,
    /// Also read every stored conversation anew, for example after configuring a model
    #[arg(long)]
    again: bool,
}

#[derive(Args)]
#[command(mut_arg("paths", |paths| paths.required_unless_present("agents")))]
pub struct Ingest {
    #[command(flatten)]
    input: Input,
}

#[derive(Args)]
pub(super) struct Input {
    /// Files, folders or zips. With none, `learn` finishes whatever is queued
    paths: Vec<PathBuf>,
    /// Also read the logs of the agents that are installed
    #[arg(long)]
    agents: bool,
    /// Keep following the files, until Ctrl-C
    #[arg(long)]
    watch: bool,
    /// Leave out a project, by its name or folder. May be given several times
    #[arg(long, value_name = "NAME")]
    exclude_project: Vec<String>,
    /// Leave out a conversation. May be given several times
    #[arg(long, value_name = "ID")]
    exclude_conversation: Vec<String>,
}

impl Input {
    /// Agents make new folders as they go, so a watch asks again and again.
    pub fn paths(&self) -> Result<Vec<PathBuf>> {
        let logs = if self.agents { settings::agent_homes()?.find() } else { Vec::new() };
        Ok(self.paths.iter().cloned().chain(logs.into_iter().flat_map(|logs| logs.paths)).collect())
    }

    fn sources(&self, side: &AgentSide) -> Result<(Sources, Option<Watcher>)> {
        if self.watch && !self.agents && self.paths.is_empty() {
            return Err(Error::usage("--watch needs paths or --agents"));
        }
        if self.agents {
            let logs = settings::agent_homes()?.find();
            logs.iter().for_each(|logs| {
                side.output.warn(format_args!(
                    "{}: {} in {}",
                    logs.agent,
                    count(logs.files, "file"),
                    logs.folder.display()
                ))
            });
            if logs.is_empty() {
                side.output.warn("Found no logs of Claude Code, Codex, Gemini CLI, Cursor, OpenCode or OpenClaw.");
            }
        }
        let (mut exclusions, paths) = (side.settings.exclude.clone(), self.paths()?);
        exclusions.projects.extend(self.exclude_project.iter().cloned());
        exclusions.conversations.extend(self.exclude_conversation.iter().cloned());
        // The watch begins before the first reading, so that no change falls between the two.
        let sources = Sources::new(paths.clone(), exclusions, Some(side.projects.clone()));
        Ok((sources, self.watch.then(|| Watcher::new(&paths))))
    }

    fn expects_some(&self) -> bool {
        !self.watch && (self.agents || !self.paths.is_empty())
    }
}

impl Learn {
    pub(super) async fn run(self, side: &AgentSide) -> Result<ExitCode> {
        let AgentSide { backend: Backend::Local { engine, user }, output, .. } = side else {
            return Err(Error::usage("`learn` works on a database here, and SKILLMILL_SERVER is set")
                .with_hint("`skillmill ingest` sends conversations to that server."));
        };
        let (model, (sources, watcher)) = (engine.model_name(*user).await?, self.input.sources(side)?);
        if self.dry_run {
            let (ingested, estimate) = files::dry_run(engine, *user, &sources, self.again).await?;
            let code = report_problems(output, &ingested, self.input.expects_some());
            let text = |_: &_| format!("{}\n{}", found(&ingested), would_cost(&estimate, model.as_deref()));
            output.print(&json!({"conversations": ingested, "model": model.as_deref(), "estimate": estimate}), text)?;
            return Ok(code);
        }
        let start = report::now(engine, *user).await?;
        side.deliver_spool(&sources.exclusions).await?;
        let ingested = files::ingest(engine, *user, &sources, self.again).await?;
        let code = report_problems(output, &ingested, self.input.expects_some());
        let interrupt = async {
            drop(tokio::signal::ctrl_c().await);
            Error::unavailable("interrupted")
        };
        let worked = match watcher {
            Some(watcher) => watch::learn(side, &self.input, sources, watcher).await,
            None => foreground::work_off(engine, *user, interrupt).await,
        };
        let report = report::since(engine, *user, start).await?;
        let error = worked.err().or_else(|| unfinished(&report).filter(|_| !self.input.watch));
        let mut value = json!(report);
        value["conversations"] = json!(ingested);
        value["model"] = json!(model.as_deref());
        value["error"] = json!(error.as_ref().map(|error| &error.message));
        output.print(&value, |_| summary(&ingested, &report, model.as_deref(), error.is_none()))?;
        error.map_or(Ok(code), |error| {
            let hint = error.hint.iter().map(String::as_str).chain([RESUME]).join("\n");
            Err(error.with_hint(hint))
        })
    }
}

impl Ingest {
    pub(super) async fn run(self, side: &AgentSide) -> Result<ExitCode> {
        let (sources, watcher) = self.input.sources(side)?;
        side.deliver_spool(&sources.exclusions).await?;
        let ingested = side.backend.ingest(&sources).await?;
        let code = report_problems(&side.output, &ingested, self.input.expects_some());
        let learner = match side.backend {
            Backend::Local { .. } => "A worker, `skillmill nightly` or `skillmill learn`",
            Backend::Remote(_) => "The server",
        };
        let next = (ingested.new + ingested.updated > 0).then(|| format!("\n{learner} learns what is queued."));
        side.output.print(&ingested, |ingested| found(ingested) + &next.unwrap_or_default())?;
        if let Some(watcher) = watcher {
            watch::follow(side, &self.input, sources, watcher).await?;
        }
        Ok(code)
    }
}
