//! One apalis worker for each kind of job, which drains on request and starts again after the database was away.

use std::sync::Arc;
use std::time::Duration;

use apalis::prelude::{Attempt, BackendExt, TaskId, WorkerBuilder, WorkerBuilderExt};
use apalis_postgres::{Config, InsertEvent, PostgresStorage};
use sqlx::postgres::PgListener;
use tokio::sync::Notify;
use tokio::sync::mpsc::UnboundedSender;
use tokio::task::JoinSet;
use uuid::Uuid;

use super::attempt::attempt;
use super::strays::{Running, release_strays};
use crate::db::queue::{DECLARATIONS, Queue, Scope, UserJob};
use crate::domain::error::{Error, Result};
use crate::engine::Engine;

/// A dead process's jobs run again after these missed heartbeats.
const HEARTBEAT: Duration = Duration::from_secs(2);
const MISSED_HEARTBEATS: usize = 5;
/// New jobs wake a worker at once. This finds the delayed ones.
const POLL: Duration = Duration::from_millis(250);

/// Told of each run of a job, with its error if it failed or has to wait.
pub type Observer = Option<UnboundedSender<(UserJob, Option<Error>)>>;

/// Dropping it stops the work where it is, as a crash would.
pub struct Workers {
    engine: Arc<Engine>,
    names: Vec<String>,
    tasks: JoinSet<()>,
}

impl Workers {
    pub fn start(engine: Arc<Engine>, scope: Scope, observer: Observer) -> Self {
        let queue = Queue::for_workers(&engine.db, scope);
        // A name that outlived its process would keep that process's jobs from ever being orphaned.
        let (process, running) = (Uuid::new_v4(), Running::default());
        let (mut tasks, mut names, mut bells) = (JoinSet::new(), Vec::new(), Vec::new());
        for &kind in DECLARATIONS.keys().filter(|kind| !matches!((**kind, scope), ("night" | "sweep", Scope::User(_))))
        {
            let (name, bell) = (format!("{kind}-{process}"), Arc::new(Notify::new()));
            tasks.spawn(supervise(
                engine.clone(),
                queue.clone(),
                observer.clone(),
                kind,
                name.clone(),
                bell.clone(),
                running.clone(),
            ));
            names.push(name);
            bells.push((kind, bell));
        }
        tasks.spawn(ring_on_insert(engine.clone(), bells.clone()));
        tasks.spawn(ring_when_due(queue, bells));
        tasks.spawn(release_strays(engine.queue.clone(), names.clone(), running));
        tasks.spawn(keep_statistics(engine.clone()));
        Self { engine, names, tasks }
    }

    /// Takes no more jobs, and ends when those under way have.
    pub async fn drain(&self) {
        // A job may be on its way to a worker at the first look, so it takes two in a row.
        let mut idle_looks = 0;
        while idle_looks < 2 {
            idle_looks = if matches!(self.engine.queue.drain(&self.names).await, Ok(0)) { idle_looks + 1 } else { 0 };
            tokio::time::sleep(POLL / 5).await;
        }
    }

    /// Stops at once, and hands the unfinished jobs back.
    pub async fn stop(mut self) -> Result<()> {
        self.tasks.shutdown().await;
        self.engine.queue.release(&self.names, None).await
    }
}

async fn supervise(
    engine: Arc<Engine>,
    queue: Queue,
    observer: Observer,
    kind: &'static str,
    name: String,
    bell: Arc<Notify>,
    running: Running,
) {
    loop {
        // A worker with prefetched jobs stops its heartbeat, so it fetches one at a time.
        let config = Config::default()
            .queue(kind)
            .batch_size(1)
            .heartbeat_interval(HEARTBEAT)
            .missed_heartbeats(MISSED_HEARTBEATS);
        let rings = futures::stream::unfold(bell.clone(), |bell| async {
            bell.notified().await;
            Some(((), bell))
        });
        let backend =
            PostgresStorage::<UserJob>::new(&queue.pool).with_config(config).poll_with_stream(Box::pin(rings));
        let (for_jobs, observer, running) = (engine.clone(), observer.clone(), running.clone());
        let handler = move |job: UserJob, id: TaskId, count: Attempt| {
            let (engine, observer, id) = (for_jobs.clone(), observer.clone(), running.add(id.to_string()));
            async move {
                let result = attempt(engine, job, &id, count.current()).await;
                if let Some(observer) = observer {
                    drop(observer.send((job, result.clone().unwrap_or_else(Some))));
                }
                result.map(drop)
            }
        };
        let worker = WorkerBuilder::new(name.as_str())
            .backend(backend)
            .concurrency(DECLARATIONS[kind].concurrency)
            .build(handler);
        // It ends only when the database is away. What it was running ended with it, and must not stay locked.
        drop(worker.run().await);
        while engine.queue.release(std::slice::from_ref(&name), None).await.is_err() {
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
        // Left to itself, it would try to connect again without a pause.
        listener.eager_reconnect(false);
        while let Some(notification) = listener.try_recv().await? {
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

/// One look for all kinds, as each worker's own would keep an idle process busy.
async fn ring_when_due(queue: Queue, bells: Vec<(&str, Arc<Notify>)>) {
    let kinds: Vec<&str> = bells.iter().map(|(kind, _)| *kind).collect();
    loop {
        // If the database is away, the workers' heartbeats find that out.
        let due = queue.kinds_due(&kinds).await.unwrap_or_default();
        bells.iter().filter(|(kind, _)| due.iter().any(|due| due == kind)).for_each(|(_, bell)| bell.notify_one());
        tokio::time::sleep(POLL).await;
    }
}

async fn keep_statistics(engine: Arc<Engine>) {
    loop {
        // If the database is away, the workers say so.
        drop(engine.db.analyse_grown_tables().await);
        tokio::time::sleep(2 * POLL).await;
    }
}
