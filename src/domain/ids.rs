//! Ids, one type each so that they cannot be swapped.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

/// A hash that fits a `uuid` column.
pub fn fingerprint(bytes: &[u8]) -> Uuid {
    Uuid::from_slice(&Sha256::digest(bytes)[..16]).expect("16 bytes make a UUID")
}

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, sqlx::Type)]
        #[serde(transparent)]
        #[sqlx(transparent)]
        pub struct $name(pub Uuid);

        impl $name {
            /// Ids made by one process sort in the order in which they were made.
            pub fn generate() -> Self {
                Self(Uuid::now_v7())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

ids!(UserId, TrajectoryId, AtomId, SkillId, RuleId, OrderId);

impl AtomId {
    /// Sorts by conversation and position, so that nothing that is learned depends on which job finished first.
    ///
    /// It holds 52 bits of the conversation's start in microseconds, 44 of a hash of its id, 24 of the atom's first
    /// message and 8 of the revision that was read.
    pub fn at(started_at: DateTime<Utc>, conversation_id: &str, start: usize, revision: i32) -> Self {
        let time = started_at.timestamp_micros().clamp(0, (1 << 52) - 1) as u128;
        let conversation = fingerprint(conversation_id.as_bytes()).as_u128() >> 84;
        Self(Uuid::from_u128(time << 76 | conversation << 32 | (start as u128) << 8 | u128::from(revision as u8)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn atoms_sort_by_conversation_and_position_whenever_they_were_read() {
        let (early, late) = (DateTime::UNIX_EPOCH, DateTime::from_timestamp_micros(1).unwrap());
        let ids = [(early, "b", 0, 7), (early, "b", 2, 0), (early, "b", 2, 1), (late, "a", 0, 0)];
        let ids = ids.map(|(time, conversation, start, revision)| AtomId::at(time, conversation, start, revision));
        assert!(ids.is_sorted_by(|first, next| first < next));
        assert_ne!(AtomId::at(early, "a", 0, 0), AtomId::at(early, "b", 0, 0));
    }
}
