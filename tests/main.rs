//! The integration tests, in one binary so that they link once.

mod chat_client;
mod embedded_server;
mod embedding_client;
mod formats;
mod git_projection;
mod support;
