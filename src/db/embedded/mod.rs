//! The private PostgreSQL with pgvector that runs under a home folder while some process needs it.

use std::path::PathBuf;

#[cfg_attr(all(target_os = "linux", target_arch = "x86_64"), path = "linux/mod.rs")]
#[cfg_attr(not(all(target_os = "linux", target_arch = "x86_64")), path = "unsupported.rs")]
mod system;

pub use system::Server;

const USE_EXISTING_SERVER: &str = "set SKILLMILL_DATABASE_URL to use an existing PostgreSQL server with pgvector";

#[derive(Debug, Clone)]
pub struct Options {
    pub home: PathBuf,
    /// Where downloads are kept, for all homes to share.
    pub cache: PathBuf,
    /// The address of a copy of the conda-forge channel: the folder that holds `linux-64` and `noarch`.
    pub mirror: Option<String>,
}
