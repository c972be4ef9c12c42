//! The integration tests, in one binary so that they link once.

mod api_access;
mod api_conversations;
mod api_keys;
mod api_library;
mod canary;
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
mod formats_exports;
mod formats_logs;
mod git_projection;
mod interruption;
mod model_analyst;
mod resubmission;
mod routing;
mod support;
mod trial_simulation;
mod trials;
