//! Keeps one process within an account's limits, where there is no database to share them through.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Duration;

use futures::future::BoxFuture;
use tokio::sync::{Mutex, Semaphore};
use tokio::time::Instant;

use super::meter::{Account, Meter, Usage};
use crate::domain::error::Result;

const WINDOW: Duration = Duration::from_secs(60);
/// A call that ends may give back tokens that were set aside for it.
const LOOK_EVERY: Duration = Duration::from_millis(100);

pub struct Pacer {
    turns: Semaphore,
    /// The start and the tokens of each call of the last minute.
    calls: Mutex<VecDeque<(Instant, Arc<AtomicI64>)>>,
}

impl Pacer {
    pub fn new(account: &Account) -> Self {
        Self { turns: Semaphore::new(account.concurrency as usize), calls: Mutex::default() }
    }

    /// The lock is held while waiting, so calls go in the order in which they came.
    async fn admit(&self, account: &Account, tokens: i64) -> Arc<AtomicI64> {
        let mut calls = self.calls.lock().await;
        loop {
            calls.retain(|(start, _)| start.elapsed() < WINDOW);
            let taken: i64 = calls.iter().map(|(_, tokens)| tokens.load(Relaxed)).sum();
            let fits = calls.len() < account.requests_per_minute as usize
                && taken + tokens <= account.tokens_per_minute.into();
            // A call that is larger than the limit gets a minute to itself.
            if fits || calls.is_empty() {
                let tokens = Arc::new(AtomicI64::new(tokens));
                calls.push_back((Instant::now(), tokens.clone()));
                return tokens;
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }
}

impl Meter for Pacer {
    fn measure<'a>(
        &'a self,
        account: &'a Account,
        most: Usage,
        call: BoxFuture<'a, Result<Usage>>,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let _turn = self.turns.acquire().await;
            let tokens = self.admit(account, most.prompt_tokens + most.completion_tokens).await;
            let usage = call.await.unwrap_or_default();
            tokens.store(usage.prompt_tokens + usage.completion_tokens, Relaxed);
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    /// How many of five calls start without waiting.
    fn started(requests_per_minute: u32, tokens_per_minute: u32, concurrency: u32) -> usize {
        let account = Account {
            id: uuid::Uuid::nil(),
            model: String::new(),
            requests_per_minute,
            tokens_per_minute,
            concurrency,
        };
        let (pacer, started) = (Pacer::new(&account), AtomicI64::new(0));
        let call = || async {
            started.fetch_add(1, Relaxed);
            std::future::pending().await
        };
        let most = Usage { prompt_tokens: 60, completion_tokens: 40, cached_tokens: 0 };
        futures::future::join_all((0..5).map(|_| pacer.measure(&account, most, call().boxed()))).now_or_never();
        started.load(Relaxed) as usize
    }

    #[tokio::test]
    async fn each_limit_holds_calls_back() {
        assert_eq!(
            [started(9, 900, 9), started(2, 900, 9), started(9, 399, 9), started(9, 900, 4), started(9, 1, 9)],
            [5, 2, 3, 4, 1]
        );
    }
}
