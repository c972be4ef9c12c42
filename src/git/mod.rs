//! The projection of versions into repositories.
