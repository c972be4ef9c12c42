//! Runs the jobs that `jobs/` declares.

pub mod foreground;
mod handlers;
pub mod worker;
