//! `nightly`.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use itertools::Itertools;

use super::Operator;
use super::output::{count, date, money, table, word};
use super::signals::StopSignals;
use crate::db::queue::Scope;
use crate::domain::error::{Error, Result};
use crate::domain::page::Window;
use crate::domain::progress::Unit;
use crate::engine::Engine;
use crate::engine::operations::jobs::queues;
use crate::engine::operations::night::{self, Night, NightReport, Phase};
use crate::jobs::worker::Workers;

const LOOK_EVERY: Duration = Duration::from_millis(300);

#[derive(Args)]
pub struct Nightly {
    /// List the last 30 runs with their reports, and run nothing
    #[arg(long)]
    list: bool,
}

impl Nightly {
    pub(super) async fn run(self, Operator { engine, output, .. }: &Operator) -> Result<ExitCode> {
        if self.list {
            let nights = night::list(engine, &Window { limit: Some(30), cursor: None }).await?.items;
            return output.print(&nights, |nights| list(nights)).map(|()| ExitCode::SUCCESS);
        }
        let (stop, id) = (StopSignals::watch()?, night::start_now(engine).await?);
        let mut workers = None;
        let finished = tokio::select! {
            night = follow(engine, id, &mut workers) => night,
            () = stop.nth(1) => Err(Error::unavailable("interrupted").with_hint("Nothing is lost. The next run goes on from here.")),
        };
        if finished.is_err() {
            drop(tokio::time::timeout(Duration::from_secs(5), night::close_window(engine, id)).await);
        } else if let Some(workers) = &workers {
            drop(tokio::time::timeout(Duration::from_secs(60), workers.drain()).await);
        }
        let stopped = match workers {
            Some(workers) => workers.stop().await,
            None => Ok(()),
        };
        let night = finished?;
        output.print(&night, |night| night.report.as_ref().map(summary).unwrap_or_default())?;
        stopped?;
        Ok(if night.report.is_some_and(|report| report.failures.is_empty()) {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }
}

/// Starts `workers` only when no others run, as a second set would slow a server's requests.
async fn follow(engine: &Arc<Engine>, id: i32, workers: &mut Option<Workers>) -> Result<Night> {
    let mut most = 0;
    loop {
        if workers.is_none() && !engine.queue.has_workers().await? {
            *workers = Some(Workers::start(engine.clone(), Scope::HoldingBack, None));
        }
        let night = night::show(engine, id).await?;
        if night.phase == Phase::Finished {
            return Ok(night);
        }
        night::require_progress(engine, id).await?;
        let left = queues(engine)
            .await?
            .iter()
            .filter(|queue| queue.kind == "read")
            .map(|queue| queue.waiting + queue.running)
            .sum::<i64>() as u64;
        most = most.max(left);
        let task = if night.phase == Phase::Sweeping { "Sweeping" } else { "Learning the backlog" };
        engine.progress.update(task, most - left, Some(most), Unit::Items);
        tokio::time::sleep(LOOK_EVERY * (1 + left.min(5000) as u32 / 300)).await;
    }
}

fn cost(report: &NightReport) -> String {
    let priced = report.cost.map(|_| format!(", costing {}", money(report.cost, report.unpriced_tokens)));
    format!("{} in {}{}", count(report.tokens, "token"), count(report.calls, "call"), priced.unwrap_or_default())
}

fn summary(report: &NightReport) -> String {
    let events =
        report.skill_events.iter().map(|(event, number)| format!("{number} {}", event.replace('_', " "))).join(", ");
    let failures = report.failures.iter().map(|failure| {
        format!("\nNot done: {}, as {}.", count(failure.count, &format!("{} job", failure.job)), failure.cause)
    });
    let lines = [
        format!(
            "Learned {} of {}; {} failed and {} left for the next night.",
            count(report.conversations_learned, "conversation"),
            count(report.users, "user"),
            report.conversations_failed,
            report.conversations_left
        ),
        format!(
            "Skills: {}; {} marked idle and {} purged.",
            if events.is_empty() { "no change" } else { &events },
            report.skills_marked_idle,
            report.skills_purged
        ),
        format!("Took {} and cleared {}.", count(report.snapshots, "snapshot"), count(report.jobs_cleared, "old job")),
        format!("Spent {}.", cost(report)),
    ];
    lines.join("\n") + &failures.collect::<String>()
}

fn list(nights: &[Night]) -> String {
    let row = |night: &Night| {
        let figures = night.report.iter().flat_map(|report| {
            let conversations = [report.conversations_learned, report.conversations_failed, report.conversations_left];
            conversations.map(|number| number.to_string()).into_iter().chain([cost(report)])
        });
        [night.id.to_string(), date(night.started_at), word(&night.phase)].into_iter().chain(figures).collect_vec()
    };
    table(&["NIGHT", "STARTED (UTC)", "PHASE", "LEARNED", "FAILED", "LEFT", "SPENT"], nights.iter().map(row))
}
