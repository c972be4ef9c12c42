//! `learn` and `ingest`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use itertools::Itertools;
use serde_json::json;

use super::Context;
use super::output::{count, money, table, word};
use crate::domain::error::{Error, Result};
use crate::domain::skill::EventKind;
use crate::domain::text::brief;
use crate::engine::learn::estimate::Estimate;
use crate::engine::learn::files::{self, Ingested};
use crate::engine::learn::report::{self, Report};
use crate::jobs::foreground;

const RESUME: &str = "Nothing is lost. Run `skillmill learn` again to go on from here.";
const PROBLEMS_SHOWN: usize = 50;

#[derive(Args)]
pub struct Learn {
    /// Files or folders. With none, finishes whatever is queued
    paths: Vec<PathBuf>,
    /// Estimate the tokens that a model would use, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Also read every stored conversation anew, for example after configuring a model
    #[arg(long)]
    again: bool,
}

#[derive(Args)]
pub struct Ingest {
    /// Files or folders
    #[arg(required = true)]
    paths: Vec<PathBuf>,
}

impl Learn {
    pub(super) async fn run(self, context: &Context) -> Result<ExitCode> {
        let Context { engine, user, output } = context;
        let model = engine.model_name(*user).await?;
        if self.dry_run {
            let (ingested, estimate) = files::dry_run(engine, *user, &self.paths, self.again).await?;
            let code = report_problems(context, &ingested, &self.paths);
            let text = |_: &_| format!("{}\n{}", found(&ingested), would_cost(&estimate, model.as_deref()));
            output.print(&json!({"conversations": ingested, "model": model.as_deref(), "estimate": estimate}), text)?;
            return Ok(code);
        }
        let start = report::now(engine, *user).await?;
        let ingested = files::ingest(engine, *user, &self.paths, self.again).await?;
        let code = report_problems(context, &ingested, &self.paths);
        let interrupt = async {
            drop(tokio::signal::ctrl_c().await);
            Error::unavailable("interrupted")
        };
        let worked = foreground::work_off(engine, *user, interrupt).await;
        let report = report::since(engine, *user, start).await?;
        let error = worked.err().or_else(|| unfinished(&report));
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
    pub(super) async fn run(self, context: &Context) -> Result<ExitCode> {
        let ingested = files::ingest(&context.engine, context.user, &self.paths, false).await?;
        let code = report_problems(context, &ingested, &self.paths);
        context.output.print(&ingested, |ingested| {
            format!("{}\nA worker, `skillmill nightly` or `skillmill learn` learns what is queued.", found(ingested))
        })?;
        Ok(code)
    }
}

fn report_problems(context: &Context, ingested: &Ingested, paths: &[PathBuf]) -> ExitCode {
    ingested
        .problems
        .iter()
        .take(PROBLEMS_SHOWN)
        .for_each(|problem| context.output.warn(format_args!("error: {problem}")));
    if let Some(more) = ingested.problems.len().checked_sub(PROBLEMS_SHOWN).filter(|more| *more > 0) {
        context.output.warn(format_args!("error: and {more} more, which --json lists"));
    }
    let found_nothing = !paths.is_empty() && ingested.conversations() == 0 && ingested.problems.is_empty();
    if found_nothing {
        context.output.warn(
            "error: found no conversations. skillmill reads JSON Lines of {\"id\", \"messages\"}, and traj_*.md.",
        );
    }
    if ingested.problems.is_empty() && !found_nothing { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn unfinished(report: &Report) -> Option<Error> {
    let causes = report
        .failures
        .iter()
        .map(|failure| format!("{} failed: {}", count(failure.count, &format!("{} job", failure.job)), failure.cause));
    let waiting =
        (report.unfinished > 0).then(|| format!("{} not learned yet", count(report.unfinished, "conversation")));
    Some(causes.chain(waiting).join("; ")).filter(|text| !text.is_empty()).map(Error::internal)
}

fn found(ingested: &Ingested) -> String {
    let parts = [
        (ingested.new, "new"),
        (ingested.updated, "updated"),
        (ingested.unchanged, "already known"),
        (ingested.forgotten, "forgotten before"),
    ];
    let parts =
        parts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}")).join(", ");
    let skipped =
        (ingested.skipped_files > 0).then(|| format!(" Passed over {}.", count(ingested.skipped_files, "other file")));
    let parts = if parts.is_empty() { parts } else { format!(" ({parts})") };
    format!("Found {}{parts}.{}", count(ingested.conversations(), "conversation"), skipped.unwrap_or_default())
}

fn would_cost(estimate: &Estimate, model: Option<&str>) -> String {
    let Estimate { conversations, calls, prompt_tokens, completion_tokens } = estimate;
    let cost =
        format!("about {}, {prompt_tokens} prompt tokens and {completion_tokens} reply tokens", count(calls, "call"));
    let work = count(conversations, "conversation");
    match model {
        Some(model) => format!("Learning {work} with {model} would take {cost}. Nothing was stored."),
        None => {
            format!("Learning {work} is free with the local analyst. A model would take {cost}. Nothing was stored.")
        }
    }
}

fn summary(ingested: &Ingested, report: &Report, model: Option<&str>, is_complete: bool) -> String {
    let read = format!("Read {} with {}.", count(report.atoms, "task"), model.unwrap_or("the local analyst"));
    let mut parts = vec![(ingested.conversations() > 0).then(|| found(ingested)).into_iter().chain([read]).join(" ")];
    let row = |changed: &report::Changed| {
        let change = if changed.events.contains(&EventKind::Created) {
            "new".into()
        } else {
            changed.events.iter().map(word).unique().join(", ")
        };
        [
            changed.skill.name.clone(),
            change,
            changed.skill.conversations.to_string(),
            brief(&changed.skill.description, 70),
        ]
    };
    if !report.skills.is_empty() {
        parts.push(table(&["SKILL", "CHANGE", "CONVERSATIONS", "DESCRIPTION"], report.skills.iter().map(row)));
    }
    let spent = |amount: fn(&report::Spent) -> i64| report.usage.iter().map(amount).sum::<i64>();
    let cost = match spent(|spent| spent.calls) {
        0 => "No model service was called.".to_owned(),
        calls => format!(
            "Cost: {}, {} prompt tokens and {} reply tokens{}.",
            count(calls, "call"),
            spent(|spent| spent.prompt_tokens),
            spent(|spent| spent.completion_tokens),
            report
                .usage
                .iter()
                .filter_map(|spent| spent.cost)
                .reduce(|sum, cost| sum + cost)
                .map(|cost| format!(", priced at {}", money(Some(cost), 0)))
                .unwrap_or_default()
        ),
    };
    let babies = if report.babies > 0 { format!(", and {} gathering evidence", report.babies) } else { String::new() };
    parts.push(format!("You have {}{babies}. {cost}", count(report.served, "skill")));
    parts.extend(is_complete.then(|| next_steps(report)));
    parts.join("\n\n")
}

fn next_steps(report: &Report) -> String {
    if report.served == 0 {
        return "A skill needs the same kind of task in at least two conversations. Learn from more of them.".into();
    }
    let mut steps = Vec::new();
    match report.skills.first().map(|changed| &changed.skill.name) {
        Some(name) => steps.extend([
            (format!("skills show {name}"), "read a skill"),
            (format!("skills sources {name}"), "see where each line came from"),
        ]),
        None => steps.push(("skills list".into(), "see your skills")),
    }
    if let Some(name) =
        report.skills.iter().find(|changed| changed.skill.candidate.is_some()).map(|changed| &changed.skill.name)
    {
        steps.extend([
            (format!("skills diff {name}"), "see the change that is on trial"),
            (format!("skills promote {name}"), "accept it now"),
        ]);
    }
    steps.push(("recall \"a request\"".into(), "get the skills that fit it"));
    let width = steps.iter().map(|(command, _)| command.len()).max().unwrap_or(0);
    format!(
        "Next:\n{}",
        steps.iter().map(|(command, what)| format!("  skillmill {command:width$}  # {what}")).join("\n")
    )
}
