//! Shares one server among processes, with three file locks that the kernel frees however their holder ends.
//!
//! | Lock | Held by |
//! |---|---|
//! | `turn` | whoever is taking or returning a lease, so that starts and stops never overlap |
//! | `leases` | every lease, shared. The keeper waits to hold it alone, and then stops the server |
//! | `running` | all of the server's processes, which inherit it, so it is free only when the last has gone |

use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

use super::cluster::Cluster;
use crate::domain::error::{Context, Result};

const TURN: &str = "turn";
const LEASES: &str = "leases";
const RUNNING: &str = "running";

const POLL: Duration = Duration::from_millis(1);
/// Enough to replay the whole write-ahead log on a slow disk.
const PATIENCE: Duration = Duration::from_secs(180);
const LOCKING: &str = "locking the embedded PostgreSQL";

/// The lock files stay open, so a lease can be returned after its home was moved or deleted.
pub struct Lease {
    cluster: Cluster,
    turn: File,
    leases: File,
    running: File,
}

impl Lease {
    /// Blocks until the server accepts connections.
    pub fn take(cluster: Cluster) -> Result<Self> {
        let lease = Self {
            turn: cluster.lock_file(TURN)?,
            leases: cluster.lock_file(LEASES)?,
            running: cluster.lock_file(RUNNING)?,
            cluster,
        };
        lease.turn.lock().context(LOCKING)?;
        lease.wait_until("stop", || acquired(lease.leases.try_lock_shared()))?;
        lease.cluster.create()?;
        lease.join_or_launch()?;
        lease.turn.unlock().context(LOCKING)?;
        Ok(lease)
    }

    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    fn join_or_launch(&self) -> Result<()> {
        // A lock belongs to one opening of its file, so the server gets openings of its own.
        let running = self.cluster.lock_file(RUNNING)?;
        let mut must_launch = false;
        self.wait_until("answer", || {
            if self.cluster.is_ready() {
                return Ok(true);
            }
            must_launch = acquired(running.try_lock())?;
            Ok(must_launch)
        })?;
        if !must_launch {
            return Ok(());
        }
        self.cluster.launch(running, self.cluster.lock_file(LEASES)?)?;
        self.wait_until("start", || match self.has_stopped()? {
            true => Err(self.cluster.failure("could not start")),
            false => Ok(self.cluster.is_ready()),
        })
    }

    fn give_back(&self) -> Result<()> {
        self.turn.lock().context(LOCKING)?;
        // Linux converts a shared lock in one step, so the keeper cannot get in between.
        let is_last = acquired(self.leases.try_lock())?;
        self.leases.unlock().context(LOCKING)?;
        if is_last {
            self.cluster.ask_to_stop();
            self.wait_until("stop", || self.has_stopped())?;
        }
        Ok(())
    }

    fn has_stopped(&self) -> Result<bool> {
        let free = acquired(self.running.try_lock())?;
        self.running.unlock().context(LOCKING)?;
        Ok(free)
    }

    fn wait_until(&self, event: &str, mut has_happened: impl FnMut() -> Result<bool>) -> Result<()> {
        let began = Instant::now();
        while !has_happened()? {
            if began.elapsed() > PATIENCE {
                return Err(self.cluster.failure(&format!("did not {event} in {} seconds", PATIENCE.as_secs())));
            }
            std::thread::sleep(POLL);
        }
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // Whatever fails here, closing the files frees the locks, and the keeper stops the server.
        let _ = self.give_back();
    }
}

fn acquired(attempt: Result<(), TryLockError>) -> Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error).context(LOCKING),
    }
}
