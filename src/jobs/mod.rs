//! Runs the jobs that `jobs/` declares.

mod attempt;
pub mod foreground;
mod handlers;
mod strays;
pub mod threads;
pub mod upkeep;
pub mod worker;
