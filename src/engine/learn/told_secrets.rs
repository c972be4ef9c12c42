//! Remembers the secrets of conversations that come turn by turn, to know them when a later turn repeats one.
//!
//! They are kept in memory only. Even a hash in the database would give away a short password.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::task::block_in_place;

use super::ingest::Redacted;
use crate::domain::conversation::Conversation;
use crate::domain::ids::UserId;
use crate::domain::redact::redact_further_turns;

const KEPT_FOR: Duration = Duration::from_secs(24 * 3600);
const MOST_CONVERSATIONS: usize = 10_000;
const MOST_SECRETS_EACH: usize = 100;

type Entries = HashMap<(UserId, String), (Instant, Vec<String>)>;

#[derive(Default)]
pub struct ToldSecrets(Mutex<Entries>);

impl ToldSecrets {
    pub(super) fn redact(&self, user: UserId, conversation: &mut Conversation) {
        let key = (user, conversation.id.clone());
        let earlier = self.entries().get(&key).map(|(_, secrets)| secrets.clone()).unwrap_or_default();
        let mut secrets = block_in_place(|| redact_further_turns(conversation, &earlier));
        secrets.truncate(MOST_SECRETS_EACH);
        if !secrets.is_empty() {
            let mut entries = self.entries();
            entries.insert(key, (Instant::now(), secrets));
            let oldest = entries.values().map(|(since, _)| *since).min().filter(|_| entries.len() > MOST_CONVERSATIONS);
            entries.retain(|_, (since, _)| since.elapsed() < KEPT_FOR && Some(*since) != oldest);
        }
    }

    pub(super) fn finish(&self, user: UserId, mut conversation: Conversation) -> Redacted {
        self.redact(user, &mut conversation);
        Redacted(conversation)
    }

    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
