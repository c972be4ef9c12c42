//! Meeting a person's agents: finding and following their logs, the hook, and putting skills into their folders.

pub mod backend;
pub mod hook_settings;
pub mod installed;
pub mod logs;
pub mod places;
mod profile_file;
pub mod projects;
pub mod remote;
pub mod spool;
pub mod sync;
pub mod watcher;
