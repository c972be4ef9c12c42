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
