//! Chat and embedding clients.

pub mod chat;
pub mod download;
pub mod embedding;
pub mod meter;
mod service;
