//! What the cockpit shows and does, beyond the use cases that it shares with the other fronts.

pub mod overview;
pub mod pages;
pub mod profile;
pub mod sessions;
pub mod statistics;
pub mod timeline;
pub mod tree;
pub mod upload;

/// The category of a skill that has no tasks to take one from.
const OTHER: &str = "other";
