//! One apalis worker for each kind of job, with what apalis leaves out: stored back-off, a cap that also holds for
//! orphans, panics that fail only their job, and a restart after the database was away.

use std::sync::Arc;
use std::time::Duration;

use apalis::prelude::{Attempt, BackendExt, BoxDynError, TaskId, WorkerBuilder, WorkerBuilderExt};
use apalis_postgres::{Config, InsertEvent, PostgresStorage};
use sqlx::postgres::PgListener;
use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedSender;
use tokio::task::JoinSet;
use uuid::Uuid;

use super::handlers;
use crate::db::queue::{DECLARATIONS, Queue, UserJob};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::UserId;
use crate::engine::learn::failure;
use crate::engine::{Engine, Outcome};

/// A dead process's jobs run again after these missed heartbeats.
const HEARTBEAT: Duration = Duration::from_secs(2);
const MISSED_HEARTBEATS: usize = 5;
/// New jobs wake a worker at once. This finds the delayed ones.
const POLL: Duration = Duration::from_millis(250);
/// How long a job waits after a service turned down the key.
const REFUSAL_PAUSE: Duration = Duration::from_secs(600);

/// Told of each run of a job, with its error if it failed.
pub type Observer = UnboundedSender<(UserJob, Option<Error>)>;

/// Dropping it stops the work where it is, as a crash would.
pub struct Workers {
    engine: Arc<Engine>,
    names: Vec<String>,
    tasks: JoinSet<()>,
}

impl Workers {
    /// They take everyone's jobs, or `only` one user's.
    pub fn start(engine: Arc<Engine>, only: Option<UserId>, observer: Observer) -> Self {
        let queue = Queue::of(&engine.db, only);
        // A name that outlived its process would keep that process's jobs from ever being orphaned.
        let process = Uuid::new_v4();
        let (mut tasks, mut names, mut bells) = (JoinSet::new(), Vec::new(), Vec::new());
        for &kind in DECLARATIONS.keys() {
            let (name, bell) = (format!("{kind}-{process}"), Arc::new(Notify::new()));
            tasks.spawn(supervise(engine.clone(), queue.clone(), observer.clone(), kind, name.clone(), bell.clone()));
            names.push(name);
            bells.push((kind, bell));
        }
        tasks.spawn(ring_on_insert(engine.clone(), bells));
        Self { engine, names, tasks }
    }

    /// Stops at once, and hands the unfinished jobs back.
    pub async fn stop(mut self) -> Result<()> {
        self.tasks.shutdown().await;
        self.engine.queue.release(&self.names).await
    }
}

async fn supervise(
    engine: Arc<Engine>,
    queue: Queue,
    observer: Observer,
    kind: &'static str,
    name: String,
    bell: Arc<Notify>,
) {
    loop {
        // A worker with prefetched jobs stops its heartbeat, so it fetches one at a time.
        let config = Config::default()
            .queue(kind)
            .batch_size(1)
            .heartbeat_interval(HEARTBEAT)
            .missed_heartbeats(MISSED_HEARTBEATS);
        let rings = futures::stream::unfold(bell.clone(), |bell| async {
            drop(tokio::time::timeout(POLL, bell.notified()).await);
            Some(((), bell))
        });
        let backend =
            PostgresStorage::<UserJob>::new(&queue.pool).with_config(config).poll_with_stream(Box::pin(rings));
        let (for_jobs, observer) = (engine.clone(), observer.clone());
        let handler = move |job: UserJob, id: TaskId, attempt: Attempt| {
            handle(for_jobs.clone(), observer.clone(), job, id, attempt)
        };
        let worker = WorkerBuilder::new(name.as_str())
            .backend(backend)
            .concurrency(DECLARATIONS[kind].concurrency)
            .build(handler);
        // It ends only when the database is away. What it was running ended with it, and must not stay locked.
        drop(worker.run().await);
        while engine.queue.release(std::slice::from_ref(&name)).await.is_err() {
            tokio::time::sleep(HEARTBEAT).await;
        }
        tokio::time::sleep(POLL).await;
    }
}

/// One connection listens for all kinds. While it is down, polling finds the jobs.
async fn ring_on_insert(engine: Arc<Engine>, bells: Vec<(&str, Arc<Notify>)>) {
    let listen = || async {
        let mut listener = PgListener::connect_with(&engine.queue.pool).await?;
        listener.listen("apalis::job::insert").await?;
        while let Ok(notification) = listener.recv().await {
            let inserted = serde_json::from_str::<InsertEvent>(notification.payload()).map(|event| event.job_type);
            bells
                .iter()
                .filter(|(kind, _)| inserted.as_ref().is_ok_and(|inserted| inserted == kind))
                .for_each(|(_, bell)| bell.notify_one());
        }
        sqlx::Result::<()>::Ok(())
    };
    loop {
        drop(listen().await);
        tokio::time::sleep(HEARTBEAT).await;
    }
}

async fn handle(
    engine: Arc<Engine>,
    observer: Observer,
    job: UserJob,
    id: TaskId,
    attempt: Attempt,
) -> Result<(), BoxDynError> {
    let declaration = job.job.declaration();
    let attempts_left = usize::from(declaration.attempts).checked_sub(attempt.current());
    let result = match attempts_left {
        Some(_) => run_apart(engine.clone(), job).await,
        None => Err(Error::internal("its worker stopped each time that it ran")),
    };
    let again = match &result {
        Ok(Outcome::Done) => None,
        Ok(Outcome::Again(delay)) => Some(*delay),
        Err(error) if error.kind == ErrorKind::Refused => {
            failure::note(&engine, job.user, job.job, error, false).await?;
            Some(REFUSAL_PAUSE)
        }
        Err(error) => {
            let backoff =
                Duration::from_secs(declaration.backoff_seconds << attempt.current().saturating_sub(1).min(16));
            engine
                .queue
                .postpone(&id.to_string(), backoff.max(error.retry_after.unwrap_or_default()).min(REFUSAL_PAUSE))
                .await?;
            failure::note(&engine, job.user, job.job, error, attempts_left.unwrap_or(0) == 0).await?;
            drop(observer.send((job, Some(error.clone()))));
            return Err(error.clone().into());
        }
    };
    if let Some(delay) = again {
        engine.queue.repeat(&id.to_string(), job, delay).await?;
    }
    drop(observer.send((job, result.err())));
    Ok(())
}

/// In a task of its own, so that neither a panic nor long work touches the worker and its heartbeat.
async fn run_apart(engine: Arc<Engine>, job: UserJob) -> Result<Outcome> {
    let seconds = job.job.declaration().timeout_seconds;
    let mut task = JoinSet::new();
    task.spawn(async move { handlers::run(&engine, job).await });
    match tokio::time::timeout(Duration::from_secs(seconds), task.join_next()).await {
        Ok(Some(Ok(result))) => result,
        // A panic's message may quote the text that caused it.
        Ok(_) => Err(Error::internal("the job panicked")),
        Err(_) => Err(Error::unavailable(format!("the job took more than {seconds} seconds"))),
    }
}
