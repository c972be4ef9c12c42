//! Admits and records each call to a model service, in PostgreSQL, so that the limits hold for all processes together.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use serde_json::json;

use super::{Engine, REFUSAL_PAUSE};
use crate::db::sql;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::{SkillId, UserId};
use crate::models::meter::{Account, Meter, Usage};

/// A call whose process has not been heard of for this long counts as ended.
const LEASE: Duration = Duration::from_secs(15);
/// How long a job keeps its worker while it waits for a limit. After that it waits in the queue.
const PATIENCE: Duration = Duration::from_secs(2);
/// A limit by the minute frees itself within this.
const LONGEST_WAIT: Duration = Duration::from_secs(75);
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// Whose key the calls are made with, and for what.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Payer {
    Operator,
    /// With `has_stand_in`, the operator's model takes over while the key is turned down.
    User {
        has_stand_in: bool,
    },
    /// A request that a reply is waiting on `is_urgent`: it counts, and never waits.
    Embeddings {
        is_urgent: bool,
    },
}

/// The meter for one piece of work.
pub(super) struct Ledger<'a> {
    engine: &'a Engine,
    user: UserId,
    payer: Payer,
    stage: &'static str,
    skill: Option<SkillId>,
    /// Work that has been paid for in part is finished, since giving it up would waste that part.
    has_begun: AtomicBool,
}

#[derive(sqlx::FromRow)]
struct Admission {
    id: Option<i64>,
    obstacle: Option<String>,
    seconds: Option<f64>,
    refusal: Option<String>,
}

impl<'a> Ledger<'a> {
    pub fn new(engine: &'a Engine, user: UserId, payer: Payer, stage: &'static str, skill: Option<SkillId>) -> Self {
        Self { engine, user, payer, stage, skill, has_begun: AtomicBool::new(false) }
    }

    async fn admit(&self, account: &Account, most: Usage) -> Result<i64> {
        let (budgets, is_chat) = (self.engine.settings.budgets, !matches!(self.payer, Payer::Embeddings { .. }));
        let may_give_up = is_chat && !self.has_begun.load(Relaxed);
        let call = json!({
            "account": account.id, "model": account.model, "user": self.user, "stage": self.stage, "skill": self.skill,
            "prompt_tokens": most.prompt_tokens, "reply_tokens": most.completion_tokens, "lease_seconds": LEASE.as_secs(),
            "pause_seconds": REFUSAL_PAUSE.as_secs(),
            "requests_per_minute": account.requests_per_minute, "tokens_per_minute": account.tokens_per_minute,
            "concurrency": account.concurrency, "budget": budgets.tokens_per_day, "user_budget": budgets.user_tokens_per_day,
            "is_chat": is_chat, "is_budgeted": self.payer == Payer::Operator, "checks_budgets": may_give_up,
            "is_urgent": self.payer == Payer::Embeddings { is_urgent: true },
        });
        let start = Instant::now();
        loop {
            let admit = sqlx::query_as("SELECT * FROM operations.admit_call($1)").bind(&call);
            let Admission { id, obstacle, seconds, refusal } = admit.fetch_one(&self.engine.queue.pool).await?;
            let wait = Duration::from_secs_f64(seconds.unwrap_or(0.0).max(0.0));
            let error = match (id, refusal.filter(|_| obstacle.as_deref() == Some("pause"))) {
                (Some(id), _) => return Ok(id),
                (_, Some(cause)) => return Err(self.refused(Error::new(ErrorKind::Refused, cause), wait)),
                _ => waiting(obstacle.as_deref().unwrap_or_default(), wait.max(PATIENCE)),
            };
            if wait > LONGEST_WAIT || may_give_up && start.elapsed() >= PATIENCE {
                return Err(error);
            }
            tokio::time::sleep(wait.clamp(LOOK_EVERY, PATIENCE)).await;
        }
    }

    fn refused(&self, error: Error, pause: Duration) -> Error {
        let whose = if matches!(self.payer, Payer::User { .. }) { "the user's own key" } else { "the key" };
        let message = format!("{whose} is paused: {error}");
        match self.payer {
            Payer::User { has_stand_in: true } => Error::new(ErrorKind::Waiting, message),
            _ => Error { message, retry_after: Some(pause), ..error },
        }
    }

    async fn keep_alive(&self, id: i64) -> Result<Usage> {
        let renew = "UPDATE model_calls SET ended_at = now() + make_interval(secs => $3) \
            WHERE (user_id, id) = ($1, $2) AND ended_at > now()";
        loop {
            tokio::time::sleep(LEASE / 3).await;
            // If the database is away, the answer is still worth waiting for.
            drop(
                sqlx::query(renew)
                    .bind(self.user)
                    .bind(id)
                    .bind(LEASE.as_secs_f64())
                    .execute(&self.engine.queue.pool)
                    .await,
            );
        }
    }

    async fn end(&self, account: &Account, id: i64, outcome: Result<Usage>) -> Result<()> {
        let usage = outcome.as_ref().copied().unwrap_or_default();
        let error_of = |kind| outcome.as_ref().err().filter(|error| error.kind == kind);
        let refusal = error_of(ErrorKind::Refused);
        let pause =
            refusal.map(|_| REFUSAL_PAUSE).or(error_of(ErrorKind::Throttled).and_then(|error| error.retry_after));
        sqlx::query(sql!("usage/end"))
            .bind(self.user)
            .bind(id)
            .bind(usage.prompt_tokens)
            .bind(usage.cached_tokens)
            .bind(usage.completion_tokens)
            .bind(self.engine.settings.prices.get(&account.model).map(|price| usage.cost(price)))
            .bind(outcome.is_ok())
            .bind(refusal.map(|error| &error.message))
            .bind(pause.map(|pause| pause.as_secs_f64()))
            .execute(&self.engine.queue.pool)
            .await?;
        self.has_begun.fetch_or(outcome.is_ok(), Relaxed);
        refusal.map_or(Ok(()), |error| Err(self.refused(error.clone(), REFUSAL_PAUSE)))
    }
}

impl Meter for Ledger<'_> {
    fn measure<'a>(
        &'a self,
        account: &'a Account,
        most: Usage,
        call: BoxFuture<'a, Result<Usage>>,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let id = self.admit(account, most).await?;
            let outcome = tokio::select! {
                outcome = call => outcome,
                never = self.keep_alive(id) => never,
            };
            self.end(account, id, outcome).await
        })
    }
}

fn waiting(obstacle: &str, wait: Duration) -> Error {
    let cause = match obstacle {
        "user_budget" => "the user's tokens for today are spent (budgets.user_tokens_per_day)",
        "budget" => "the tokens for today are spent (budgets.tokens_per_day)",
        "requests" => "the limit of requests a minute is reached",
        "tokens" => "the limit of tokens a minute is reached",
        "concurrency" => "the limit of calls at once is reached",
        _ => "the service asked for a pause",
    };
    Error { retry_after: Some(wait), ..Error::new(ErrorKind::Waiting, cause) }
}
