//! Threads for the workers alone, so that a request never queues behind a job's computing.

use tokio::runtime::Runtime;

use crate::domain::error::{Context, Result};

pub struct Threads(Option<Runtime>);

impl Threads {
    pub fn new() -> Result<Self> {
        Ok(Self(Some(Runtime::new().context("starting the workers' threads")?)))
    }

    /// The tasks that `start` spawns run on these threads.
    pub fn run<T>(&self, start: impl FnOnce() -> T) -> T {
        let _inside = self.0.as_ref().map(Runtime::enter);
        start()
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        // Waiting for a runtime is not allowed inside another.
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
