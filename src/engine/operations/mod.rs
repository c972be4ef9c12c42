//! Running the system for all users: the queue, the night, and what was spent.

pub mod jobs;
pub mod metrics;
pub mod night;
pub mod sweep;
pub mod usage;
