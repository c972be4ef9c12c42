//! Types and pure rules. Nothing here touches a file, a socket or a clock.

pub mod conversation;
pub mod error;
pub mod evolution;
mod pattern;
pub mod progress;
pub mod redact;
pub mod scan;
pub mod settings;
pub mod skill_document;
