//! What `learn` and `ingest` tell the user.

use std::process::ExitCode;

use itertools::Itertools;

use super::output::{Output, count, money, table, word};
use crate::domain::error::Error;
use crate::domain::skill::EventKind;
use crate::domain::text::brief;
use crate::engine::learn::estimate::Estimate;
use crate::engine::learn::files::Ingested;
use crate::engine::learn::report::{self, Report};

const PROBLEMS_SHOWN: usize = 50;

pub fn report_problems(output: &Output, ingested: &Ingested, expects_some: bool) -> ExitCode {
    ingested.problems.iter().take(PROBLEMS_SHOWN).for_each(|problem| output.warn(format_args!("error: {problem}")));
    if let Some(more) = ingested.problems.len().checked_sub(PROBLEMS_SHOWN).filter(|more| *more > 0) {
        output.warn(format_args!("error: and {more} more, which --json lists"));
    }
    let found_nothing = expects_some && ingested.conversations() == 0 && ingested.problems.is_empty();
    if found_nothing {
        output.warn("error: found no conversations. skillmill reads agents' logs, chat exports, and JSON Lines of {\"id\", \"messages\"}.");
    }
    if ingested.problems.is_empty() && !found_nothing { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

pub fn unfinished(report: &Report) -> Option<Error> {
    let causes = report
        .failures
        .iter()
        .map(|failure| format!("{} failed: {}", count(failure.count, &format!("{} job", failure.job)), failure.cause));
    let waiting =
        (report.unfinished > 0).then(|| format!("{} not learned yet", count(report.unfinished, "conversation")));
    Some(causes.chain(waiting).join("; ")).filter(|text| !text.is_empty()).map(Error::internal)
}

pub fn found(ingested: &Ingested) -> String {
    let parts = [
        (ingested.new, "new"),
        (ingested.updated, "updated"),
        (ingested.unchanged, "already known"),
        (ingested.forgotten, "forgotten before"),
        (ingested.excluded, "excluded"),
    ];
    let parts =
        parts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}")).join(", ");
    let skipped =
        (ingested.skipped_files > 0).then(|| format!(" Passed over {}.", count(ingested.skipped_files, "other file")));
    let parts = if parts.is_empty() { parts } else { format!(" ({parts})") };
    format!("Found {}{parts}.{}", count(ingested.conversations(), "conversation"), skipped.unwrap_or_default())
}

pub fn would_cost(estimate: &Estimate, model: Option<&str>) -> String {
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

pub fn summary(ingested: &Ingested, report: &Report, model: Option<&str>, is_complete: bool) -> String {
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
    parts.extend(
        report.profile.as_ref().map(|_| "Your profile has changed. `skillmill soul show` says how and why.".into()),
    );
    parts.extend(
        report
            .awaits_approval
            .then(|| "A large change to your profile waits for `skillmill soul approve` or `decline`.".into()),
    );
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
    steps.push(("sync".into(), "put the skills where your agents find them"));
    steps.push(("recall \"a request\"".into(), "get the skills that fit it"));
    let width = steps.iter().map(|(command, _)| command.len()).max().unwrap_or(0);
    format!(
        "Next:\n{}",
        steps.iter().map(|(command, what)| format!("  skillmill {command:width$}  # {what}")).join("\n")
    )
}
