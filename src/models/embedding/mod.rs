//! Embedding clients.
