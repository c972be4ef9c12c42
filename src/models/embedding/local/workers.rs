//! One thread for each core, shared by everyone who embeds.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;

use crate::domain::error::{Context, Error, Result};

type Job = Box<dyn FnOnce() + Send>;

/// The threads end when this is dropped.
pub struct Workers {
    queue: Sender<Job>,
    count: usize,
}

impl Workers {
    pub fn start() -> Result<Self> {
        let count = std::thread::available_parallelism().map_or(1, NonZero::get);
        let (queue, jobs) = mpsc::channel();
        let jobs = Arc::new(Mutex::new(jobs));
        for _ in 0..count {
            // candle spreads each operation over the rayon pool it is called from. At these sizes that costs
            // more than it gains, so each worker is a pool of one. A dropped pool finishes what it was given.
            let pool = rayon::ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "embedder".into()).build();
            let jobs = Arc::clone(&jobs);
            pool.context("starting an embedding thread")?.spawn(move || {
                while let Some(job) = next(&jobs) {
                    // The caller learns of a panic from its closed channel.
                    let _ = catch_unwind(AssertUnwindSafe(job));
                }
            });
        }
        Ok(Self { queue, count })
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let (answer, answered) = oneshot::channel();
        let _ = self.queue.send(Box::new(move || drop(answer.send(work()))));
        answered.await.map_err(|_| Error::internal("the embedding model crashed"))
    }
}

fn next(jobs: &Mutex<Receiver<Job>>) -> Option<Job> {
    jobs.lock().ok()?.recv().ok()
}
