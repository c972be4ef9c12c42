//! Works off one user's jobs while they wait.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use super::worker::Workers;
use crate::db::queue::{Due, HORIZON, Scope, UserJob};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::UserId;
use crate::domain::progress::Unit;
use crate::engine::Engine;
use crate::engine::learn::{failure, prepare};
use crate::engine::soul::automatic;

/// How long one kind of job may do nothing but fail before the service counts as down.
const PATIENCE: Duration = Duration::from_secs(20);
const LOOK_EVERY: Duration = Duration::from_millis(50);

/// The stages as the user is told of them, in order, each with its kinds of job.
const STAGES: [(&str, &[&str]); 5] = [
    ("Reading conversations", &["read"]),
    ("Grouping tasks", &["index", "reembed", "route", "place"]),
    ("Drafting skills", &["draft"]),
    ("Checking skills", &["check", "tend", "project"]),
    ("Looking at how you like to work", &["observe"]),
];

/// Since when each kind of job has done nothing but fail.
#[derive(Default)]
struct Outages(HashMap<&'static str, Instant>);

impl Outages {
    /// Fails once it is clear that waiting here is useless.
    fn observe(&mut self, job: UserJob, error: Option<Error>) -> Result<()> {
        use ErrorKind::{Refused, Throttled, Unavailable};
        let Some(error) = error.filter(|error| matches!(error.kind, Refused | Unavailable | Throttled)) else {
            self.0.remove(job.job.kind());
            return Ok(());
        };
        let since = self.0.entry(job.job.kind()).or_insert_with(Instant::now);
        let patience = if error.kind == Throttled { HORIZON } else { PATIENCE };
        let is_lasting = error.kind == Refused || since.elapsed() > patience || error.retry_after > Some(HORIZON);
        if is_lasting { Err(error) } else { Ok(()) }
    }
}

/// Runs until nothing is due, a service fails for good, or `interrupt` ends. What is left stays queued.
pub async fn work_off(engine: &Arc<Engine>, user: UserId, interrupt: impl Future<Output = Error>) -> Result<()> {
    failure::resume(engine, user).await?;
    work(engine, user, interrupt).await
}

/// Does what is due if no worker is there to do it. It retries nothing, and leaves held work to the night.
pub async fn stand_in(engine: &Arc<Engine>, user: UserId) -> Result<()> {
    if engine.settings.night.hold || engine.queue.has_workers().await? {
        return Ok(());
    }
    work(engine, user, std::future::pending()).await
}

async fn work(engine: &Arc<Engine>, user: UserId, interrupt: impl Future<Output = Error>) -> Result<()> {
    tokio::pin!(interrupt);
    let mut tx = engine.db.begin(user).await?;
    automatic::queue_where_due(&mut tx).await?;
    tx.commit().await?;
    if engine.queue.due(user).await?.is_empty() {
        return Ok(());
    }
    tokio::select! {
        prepared = prepare(engine, user) => prepared?,
        error = &mut interrupt => return Err(error),
    }
    let (observer, runs) = unbounded_channel();
    let workers = Workers::start(engine.clone(), Scope::User(user), Some(observer));
    let result = tokio::select! {
        result = watch(engine, user, runs) => result,
        error = interrupt => Err(error),
    };
    let stopped = workers.stop().await;
    result.and(stopped)
}

async fn watch(engine: &Engine, user: UserId, mut runs: UnboundedReceiver<(UserJob, Option<Error>)>) -> Result<()> {
    let (mut most, mut outages) = ([0; STAGES.len()], Outages::default());
    loop {
        let due = due_jobs(engine, user).await?;
        let free = |kinds: &[&str]| {
            due.iter()
                .filter(|due| due.obstacle.is_none() && kinds.contains(&due.kind.as_str()))
                .map(|due| due.count)
                .sum::<i64>()
        };
        let left = STAGES.map(|(_, kinds)| free(kinds) as u64);
        let Some(stage) = left.iter().position(|&left| left > 0) else {
            // A refusal that is still on its way here says more than the queue can.
            std::iter::from_fn(|| runs.try_recv().ok()).try_for_each(|(job, error)| outages.observe(job, error))?;
            return due
                .into_iter()
                .find_map(|due| due.obstacle)
                .map_or(Ok(()), |cause| Err(Error::new(ErrorKind::Waiting, cause)));
        };
        most[stage] = most[stage].max(left[stage]);
        engine.progress.update(STAGES[stage].0, most[stage] - left[stage], Some(most[stage]), Unit::Items);
        // Counting takes longer the more there is to count.
        let next_look = Instant::now() + LOOK_EVERY * (1 + left[stage].min(2000) as u32 / 100);
        while let Ok(Some((job, error))) = tokio::time::timeout_at(next_look.into(), runs.recv()).await {
            outages.observe(job, error)?;
        }
    }
}

/// The workers outlive a lost connection, so the one who waits for them has to as well.
async fn due_jobs(engine: &Engine, user: UserId) -> Result<Vec<Due>> {
    let start = Instant::now();
    loop {
        match engine.queue.due(user).await {
            Err(error) if error.kind == ErrorKind::Unavailable && start.elapsed() < PATIENCE => {
                tokio::time::sleep(LOOK_EVERY).await
            }
            other => return other,
        }
    }
}
