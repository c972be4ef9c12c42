//! Hands back the jobs that the database takes for running here, and that are not.
//!
//! A crash of PostgreSQL can lose the end of a job. If the worker reconnects without noticing, its heartbeat would keep
//! that job from ever being orphaned.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use crate::db::queue::Queue;

const LOOK_EVERY: Duration = Duration::from_secs(5);

/// The ids of the jobs that this process is running.
#[derive(Clone, Default)]
pub struct Running(Arc<Mutex<Vec<Weak<str>>>>);

impl Running {
    /// The job counts as running for as long as the result lives.
    pub fn add(&self, id: String) -> Arc<str> {
        let id = Arc::from(id);
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(Arc::downgrade(&id));
        id
    }

    fn ids(&self) -> Vec<String> {
        let mut ids = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        ids.retain(|id| id.strong_count() > 0);
        ids.iter().filter_map(Weak::upgrade).map(|id| id.to_string()).collect()
    }
}

pub async fn release_strays(queue: Queue, workers: Vec<String>, running: Running) {
    // A job may be on its way to its handler or back at one look, so it takes two in a row.
    let mut suspects = Vec::new();
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        // If the database is away, a later look finds them again.
        let (running, taken) = (running.ids(), queue.taken_by(&workers).await.unwrap_or_default());
        let idle = taken.into_iter().filter(|id| !running.contains(id));
        let (strays, new): (Vec<_>, _) = idle.partition(|id| suspects.contains(id));
        if !strays.is_empty() {
            drop(queue.release(&workers, Some(&strays)).await);
        }
        suspects = new;
    }
}
