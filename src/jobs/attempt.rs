//! One run of a job, with what apalis leaves out: waiting that spends no attempt, stored back-off, a cap that also
//! holds for orphans, and panics that fail only their job.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;

use super::handlers;
use crate::db::queue::{Turn, UserJob};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::engine::learn::failure;
use crate::engine::operations::metrics::JOB_SECONDS;
use crate::engine::{Engine, Outcome, REFUSAL_PAUSE};

/// After a 429 that does not say how long to stay away.
const THROTTLE_PAUSE: Duration = Duration::from_secs(10);

/// Gives what keeps the job waiting, if anything does. An error has spent an attempt.
pub async fn attempt(engine: Arc<Engine>, job: UserJob, id: &str, attempt: usize) -> Result<Option<Error>> {
    let (start, declaration, kind, user) = (Instant::now(), job.job.declaration(), job.job.kind(), job.user);
    let attempts_left = usize::from(declaration.attempts).checked_sub(attempt);
    let result = match attempts_left {
        Some(_) => run_apart(engine.clone(), job).await,
        None => Err(Error::internal("its worker stopped each time that it ran")),
    };
    let seconds = start.elapsed().as_secs_f64();
    let count = |outcome: &str| {
        JOB_SECONDS.get_or_create(&vec![("kind", kind.into()), ("outcome", outcome.into())]).observe(seconds)
    };
    let error = match result {
        Ok(Outcome::Done) => {
            count("done");
            tracing::info!(job = id, kind, %user, seconds, "a job is done");
            return Ok(None);
        }
        Ok(Outcome::Again(delay)) => return engine.queue.repeat(id, job, delay, Turn::Last).await.map(|()| None),
        Err(error) => error,
    };
    // A key that is turned down gets its next try from another job, in case this one's text was the cause.
    let (wait, turn) = match error.kind {
        ErrorKind::Waiting => (Duration::ZERO, Turn::Kept),
        ErrorKind::Throttled => (THROTTLE_PAUSE, Turn::Kept),
        ErrorKind::Refused => (REFUSAL_PAUSE, Turn::Last),
        _ => {
            let is_final = attempts_left.unwrap_or(0) == 0;
            count("failed");
            tracing::error!(job = id, kind, %user, attempt, is_final, %error, "a job failed");
            let backoff = Duration::from_secs(declaration.backoff_seconds << attempt.saturating_sub(1).min(16));
            let backoff = backoff.max(error.retry_after.unwrap_or_default()).min(REFUSAL_PAUSE);
            engine.queue.back_off(id, backoff, error.kind == ErrorKind::Unavailable).await?;
            failure::note(&engine, user, job.job, &error, is_final).await?;
            return Err(error);
        }
    };
    let wait = error.retry_after.unwrap_or(wait);
    count("waiting");
    tracing::warn!(job = id, kind, %user, wait_seconds = wait.as_secs(), cause = %error, "a job waits");
    if error.kind == ErrorKind::Refused {
        failure::note(&engine, user, job.job, &error, false).await?;
    }
    engine.queue.hold(job, wait, &error.message).await?;
    engine.queue.repeat(id, job, Duration::ZERO, turn).await.map(|()| Some(error))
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
