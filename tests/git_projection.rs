//! git_projection
