//! Chat and embedding clients.

pub mod chat;
pub mod embedding;
