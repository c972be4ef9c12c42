//! Chat and embedding clients.

pub mod analyst;
pub mod chat;
pub mod download;
pub mod embedding;
pub mod meter;
mod service;

pub use service::client_builder;
