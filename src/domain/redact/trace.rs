//! Knows a secret again without holding it.

use serde::{Deserialize, Serialize};

const BASE: u64 = 0x9E37_79B9_7F4A_7C15;

/// A secret's length and its Rabin-Karp hash, which lets one pass try every place in a text.
///
/// A short secret can be guessed from it, so it is stored only encrypted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Trace(usize, u64);

impl Trace {
    pub(super) fn of(secret: &str) -> Self {
        Self(secret.len(), secret.bytes().fold(0, extend))
    }

    pub(super) fn find_in(self, text: &str) -> Option<&str> {
        let (Self(length, wanted), bytes) = (self, text.as_bytes());
        let (weight, mut hash) = (BASE.wrapping_pow(length as u32), 0);
        (0..bytes.len()).find_map(|end| {
            let leaving = end.checked_sub(length).map_or(0, |start| u64::from(bytes[start]));
            hash = extend(hash, bytes[end]).wrapping_sub(leaving.wrapping_mul(weight));
            (end + 1).checked_sub(length).filter(|_| hash == wanted).and_then(|start| text.get(start..=end))
        })
    }
}

fn extend(hash: u64, byte: u8) -> u64 {
    hash.wrapping_mul(BASE).wrapping_add(byte.into())
}
