//! `jobs`. These concern all users, unless --user names one.

use clap::{Args, Subcommand};

use super::Operator;
use super::output::{count, date, table, word};
use crate::domain::error::Result;
use crate::domain::page::Window;
use crate::engine::operations::jobs::{self, Affected, JobFilter, JobState, ListedJob, QueueStatus};

#[derive(Subcommand)]
pub enum Command {
    /// List jobs, newest first. Without --state, those that are done are left out
    List {
        #[command(flatten)]
        filter: Filter,
        /// The most jobs to list
        #[arg(long, default_value_t = 1000)]
        limit: u16,
    },
    /// Show a job, with its attempts and its last error
    Show { id: String },
    /// Give a job a fresh start, or all that match. Without --state: the failed, and those held back by an error or a limit
    Retry(Selection),
    /// Cancel a job that waits or has failed, or all that match
    Cancel(Selection),
    /// List the queues
    Queues,
    /// Stop a queue, or all, from handing out jobs
    Pause { kind: Option<String> },
    /// Let a paused queue, or all, go on
    Resume { kind: Option<String> },
}

#[derive(Args)]
pub struct Filter {
    /// Only jobs in this state
    #[arg(long)]
    state: Option<JobState>,
    /// Only jobs of this queue, such as read
    #[arg(long)]
    kind: Option<String>,
}

#[derive(Args)]
pub struct Selection {
    #[arg(required_unless_present_any = ["all", "state", "kind"], conflicts_with_all = ["all", "state", "kind"])]
    id: Option<String>,
    /// All jobs that match --state, --kind and --user
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    filter: Filter,
}

impl Command {
    pub(super) async fn run(self, Operator { engine, user, output }: &Operator) -> Result<()> {
        let matching = |Filter { state, kind }| JobFilter { state, kind, user: user.clone() };
        let affected = |done: &str, affected: Affected| {
            output.print(&affected, |affected| format!("{done} {}.", count(affected.jobs, "job")))
        };
        let queues = |queues: Vec<QueueStatus>| output.print(&queues, |queues| queue_table(queues));
        match self {
            Self::List { filter, limit } => {
                let page = jobs::list(engine, &matching(filter), &Window { limit: Some(limit), cursor: None }).await?;
                output.print(&page.items, |jobs| job_table(jobs))?;
                page.next_cursor.iter().for_each(|_| output.warn("There are more. Narrow the list, or raise --limit."));
                Ok(())
            }
            Self::Show { id } => output.print(&jobs::show(engine, &id).await?, |job| {
                format!("{}\n\nIt works on {}.", job_table(std::slice::from_ref(job)), job.subject)
            }),
            Self::Retry(Selection { id: Some(id), .. }) => affected("Retried", jobs::retry(engine, &id).await?),
            Self::Retry(Selection { filter, .. }) => {
                affected("Retried", jobs::retry_all(engine, &matching(filter)).await?)
            }
            Self::Cancel(Selection { id: Some(id), .. }) => affected("Cancelled", jobs::cancel(engine, &id).await?),
            Self::Cancel(Selection { filter, .. }) => {
                affected("Cancelled", jobs::cancel_all(engine, &matching(filter)).await?)
            }
            Self::Queues => queues(jobs::queues(engine).await?),
            Self::Pause { kind } => queues(jobs::set_paused(engine, kind.as_deref(), true).await?),
            Self::Resume { kind } => queues(jobs::set_paused(engine, kind.as_deref(), false).await?),
        }
    }
}

fn job_table(jobs: &[ListedJob]) -> String {
    if jobs.is_empty() {
        return "No jobs found.".into();
    }
    let row = |job: &ListedJob| {
        let time = if job.state == JobState::Waiting { job.run_at } else { job.done_at.unwrap_or(job.run_at) };
        [
            job.id.clone(),
            job.kind.clone(),
            word(&job.state),
            job.user.clone().unwrap_or_default(),
            format!("{} of {}", job.attempts, job.max_attempts),
            date(time),
            job.waits_for.clone().or(job.last_error.clone()).unwrap_or_default(),
        ]
    };
    table(&["ID", "KIND", "STATE", "USER", "ATTEMPTS", "RUN (UTC)", "WHY IT WAITS OR FAILED"], jobs.iter().map(row))
}

fn queue_table(queues: &[QueueStatus]) -> String {
    let row = |queue: &QueueStatus| {
        let counts = [queue.waiting, queue.running, queue.failed, queue.workers].map(|count| count.to_string());
        let state = if queue.paused { "paused" } else { "open" };
        [queue.kind.clone(), state.into()]
            .into_iter()
            .chain(counts)
            .chain([queue.due_since.map(date).unwrap_or_default()])
    };
    table(&["QUEUE", "STATE", "WAITING", "RUNNING", "FAILED", "WORKERS", "DUE SINCE (UTC)"], queues.iter().map(row))
}
