//! Types and pure rules. Nothing here touches a file, a socket or a clock.

pub mod atom;
pub mod clustering;
pub mod conversation;
pub mod error;
pub mod evolution;
pub mod grounding;
pub mod grouping;
pub mod ids;
pub mod local;
pub mod patch;
pub mod pattern;
pub mod preference;
pub mod progress;
pub mod proposal;
pub mod provenance;
pub mod redact;
pub mod relevance;
pub mod resubmission;
pub mod scan;
pub mod settings;
pub mod skill;
pub mod skill_document;
pub mod text;
pub mod trial;
pub mod vector;
