//! A limit on the tokens of one piece of work, on top of any other meter.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use futures::future::BoxFuture;
use tokio::sync::watch;

use super::meter::{Account, Meter, Usage};
use crate::domain::error::{Error, Result};

/// Each call sets aside the most that it can take, so that calls at the same time cannot pass the cap together.
pub struct Cap {
    limit: u64,
    tokens: watch::Sender<Tokens>,
    is_reached: AtomicBool,
}

#[derive(Default)]
struct Tokens {
    spent: u64,
    set_aside: u64,
}

/// Gives back what was set aside when it is dropped.
pub struct Reservation<'a> {
    cap: &'a Cap,
    tokens: u64,
}

impl Cap {
    pub fn new(limit: Option<u64>) -> Self {
        Self { limit: limit.unwrap_or(u64::MAX), tokens: watch::Sender::default(), is_reached: AtomicBool::new(false) }
    }

    pub fn spent(&self) -> u64 {
        self.tokens.borrow().spent
    }

    pub fn is_reached(&self) -> bool {
        self.is_reached.load(Relaxed)
    }

    /// Waits while calls under way may still leave room.
    pub async fn reserve(&self, most: u64) -> Result<Reservation<'_>> {
        let mut changes = self.tokens.subscribe();
        loop {
            let fits = self.tokens.send_if_modified(|tokens| {
                let fits = tokens.spent + tokens.set_aside + most <= self.limit;
                tokens.set_aside += if fits { most } else { 0 };
                fits
            });
            if fits {
                return Ok(Reservation { cap: self, tokens: most });
            }
            if self.spent() + most > self.limit {
                self.is_reached.store(true, Relaxed);
                return Err(Error::too_large("the next call could pass the token cap")
                    .with_hint("What was finished is kept, so asking again goes on from there."));
            }
            changes.changed().await.expect("the cap outlives its callers");
        }
    }
}

impl Reservation<'_> {
    pub fn spend(self, tokens: u64) {
        self.cap.tokens.send_modify(|all| all.spent += tokens);
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.cap.tokens.send_modify(|all| all.set_aside -= self.tokens);
    }
}

/// Keeps to a cap, and counts what its own calls took. Time spent waiting for a limit is left out.
pub struct Capped<'a> {
    meter: Arc<dyn Meter + 'a>,
    cap: &'a Cap,
    tokens: AtomicU64,
    millis: AtomicU64,
}

impl<'a> Capped<'a> {
    pub fn new(meter: Arc<dyn Meter + 'a>, cap: &'a Cap) -> Self {
        Self { meter, cap, tokens: AtomicU64::new(0), millis: AtomicU64::new(0) }
    }

    pub fn tokens(&self) -> u64 {
        self.tokens.load(Relaxed)
    }

    pub fn millis(&self) -> u64 {
        self.millis.load(Relaxed)
    }
}

impl Meter for Capped<'_> {
    fn measure<'a>(
        &'a self,
        account: &'a Account,
        most: Usage,
        call: BoxFuture<'a, Result<Usage>>,
    ) -> BoxFuture<'a, Result<()>> {
        let total = |usage: Usage| (usage.prompt_tokens + usage.completion_tokens) as u64;
        Box::pin(async move {
            let reservation = self.cap.reserve(total(most)).await?;
            let counted = async move {
                let start = Instant::now();
                let usage = call.await?;
                self.millis.fetch_add(start.elapsed().as_millis() as u64, Relaxed);
                self.tokens.fetch_add(total(usage), Relaxed);
                reservation.spend(total(usage));
                Ok(usage)
            };
            self.meter.measure(account, most, Box::pin(counted)).await
        })
    }
}
