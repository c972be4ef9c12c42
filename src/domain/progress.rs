//! How long work tells a front what it is doing, since the library never prints.

use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Bytes,
    Items,
}

pub trait Progress: Send + Sync {
    /// Reports how far `task` has come. A new `task` ends the one before it. May be called very often.
    fn update(&self, task: &str, done: u64, total: Option<u64>, unit: Unit);
}

pub type SharedProgress = Arc<dyn Progress>;

/// For callers with nobody watching.
pub struct Silent;

impl Progress for Silent {
    fn update(&self, _task: &str, _done: u64, _total: Option<u64>, _unit: Unit) {}
}
