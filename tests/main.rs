//! The integration tests, in one binary so that they link once.

mod chat_client;
mod command_line;
mod database;
mod embedded_server;
mod embedding_client;
mod embedding_spaces;
mod evidence;
mod examples;
mod forgetting;
mod formats;
mod git_projection;
mod interruption;
mod model_analyst;
mod resubmission;
mod support;
mod trials;
