//! What a user stated outright about a skill.
