//! A transaction that sees one user's rows and no others.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use sqlx::{AssertSqlSafe, PgConnection, PgPool, Postgres, Transaction};

use super::queue::{self, Job, UserJob};
use crate::domain::error::Result;
use crate::domain::ids::UserId;

/// Queries in it need no user filter, and inserts no user column: row-level security supplies both.
pub struct UserTx {
    tx: Transaction<'static, Postgres>,
    user: UserId,
}

/// The parts of a user's data that one transaction at a time may change. Take them in this order.
#[derive(Debug, Clone, Copy)]
pub enum Lock {
    Conversations,
    /// Atoms, skills and everything about them.
    Library,
    /// `sql/definitions` knows it by its number, 2.
    Soul,
    Repositories,
}

impl UserTx {
    pub(super) async fn begin(pool: &PgPool, user: UserId) -> Result<Self> {
        // A UUID prints as digits and hyphens. Sending it inline saves a round trip in every transaction.
        let begin = format!("BEGIN; SET LOCAL ROLE skillmill_app; SET LOCAL skillmill.user_id = '{user}'");
        Ok(Self { tx: pool.begin_with(AssertSqlSafe(begin)).await?, user })
    }

    pub fn user(&self) -> UserId {
        self.user
    }

    pub async fn lock(&mut self, lock: Lock) -> Result<()> {
        let take = sqlx::query("SELECT pg_advisory_xact_lock($1, hashtext(acting_user()::text))");
        take.bind(lock as i32).execute(&mut *self.tx).await?;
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
