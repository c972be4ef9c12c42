//! Chat and embedding clients.

pub mod analyst;
pub mod cap;
pub mod chat;
pub mod download;
pub mod embedding;
pub mod evals;
pub mod meter;
pub mod pacer;
mod service;

pub use service::{client_builder, parse_url};

/// Makes temporary folders that no other account can enter.
pub fn private_scratch(prefix: &str) -> tempfile::Builder<'_, '_> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix);
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder
}
