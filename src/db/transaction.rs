//! A transaction that sees one user's rows and no others.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, PoisonError, Weak};
use std::time::Duration;

use sqlx::{AssertSqlSafe, PgConnection, PgPool, Postgres, Transaction};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::queue::{self, Job, UserJob};
use crate::domain::error::Result;
use crate::domain::ids::UserId;

/// Queries in it need no user filter, and inserts no user column: row-level security supplies both.
pub struct UserTx {
    tx: Transaction<'static, Postgres>,
    user: UserId,
    _turn: Option<OwnedMutexGuard<()>>,
}

/// The parts of a user's data that one transaction at a time may change. Take them in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lock {
    Conversations,
    /// Atoms, skills and everything about them.
    Library,
    /// `sql/definitions` knows it by its number, 2.
    Soul,
    Repositories,
    /// Only ever a turn within one process, since it lasts for a call to the embedder.
    Embeddings,
}

impl Lock {
    fn statement(self) -> String {
        format!("SELECT pg_advisory_xact_lock({}, hashtext(acting_user()::text))", self as i32)
    }
}

/// Where the tasks of this process wait for a lock. In PostgreSQL each would hold a connection meanwhile, and one
/// user's burst would take them all.
#[derive(Default)]
pub(super) struct Turns(std::sync::Mutex<HashMap<(UserId, Lock), Weak<Turn>>>);

type Turn = Mutex<()>;

impl Turns {
    pub(super) async fn take(&self, user: UserId, lock: Lock) -> OwnedMutexGuard<()> {
        self.of(user, lock).lock_owned().await
    }

    fn of(&self, user: UserId, lock: Lock) -> Arc<Turn> {
        let mut turns = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        turns.get(&(user, lock)).and_then(Weak::upgrade).unwrap_or_else(|| {
            let turn = Arc::default();
            turns.retain(|_, turn| turn.strong_count() > 0);
            turns.insert((user, lock), Arc::downgrade(&turn));
            turn
        })
    }
}

impl UserTx {
    pub(super) async fn begin(pool: &PgPool, user: UserId, lock: Option<(Lock, &Turns)>) -> Result<Self> {
        let (turn, locking) = match lock {
            Some((lock, turns)) => (Some(turns.take(user, lock).await), lock.statement()),
            None => (None, String::new()),
        };
        // A UUID prints as digits and hyphens. Sending it inline saves a round trip in every transaction.
        let begin = format!("BEGIN; SET LOCAL ROLE skillmill_app; SET LOCAL skillmill.user_id = '{user}'; {locking}");
        Ok(Self { tx: pool.begin_with(AssertSqlSafe(begin)).await?, user, _turn: turn })
    }

    pub fn user(&self) -> UserId {
        self.user
    }

    /// Takes a further lock.
    pub async fn lock(&mut self, lock: Lock) -> Result<()> {
        sqlx::raw_sql(AssertSqlSafe(lock.statement())).execute(&mut *self.tx).await?;
        Ok(())
    }

    /// The job exists if and only if this transaction commits.
    pub async fn enqueue(&mut self, job: Job) -> Result<()> {
        self.enqueue_after(job, Duration::ZERO).await
    }

    pub async fn enqueue_after(&mut self, job: Job, delay: Duration) -> Result<()> {
        queue::enqueue(&mut self.tx, UserJob { user: self.user, job }, delay).await
    }

    pub async fn commit(self) -> Result<()> {
        Ok(self.tx.commit().await?)
    }
}

impl Deref for UserTx {
    type Target = PgConnection;

    fn deref(&self) -> &PgConnection {
        &self.tx
    }
}

impl DerefMut for UserTx {
    fn deref_mut(&mut self) -> &mut PgConnection {
        &mut self.tx
    }
}
