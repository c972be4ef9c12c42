//! The release gate's rules: what a skill is tested on, what the runs show, and what may ship.

pub mod bundle;
pub mod findings;
pub mod gain;
pub mod plan;
pub mod records;
pub mod results;
pub mod ruling;
pub mod skill_creator;
pub mod suite;
pub mod summary;
#[cfg(test)]
mod tests;
pub mod thresholds;
pub mod validity;

use serde::Serialize;
use sha2::{Digest, Sha256};

/// The SHA-256 of a value's JSON, which keeps its parts from running into each other.
pub fn digest(value: &impl Serialize) -> String {
    digest_bytes(&serde_json::to_vec(value).expect("the value has text keys"))
}

pub fn digest_bytes(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
