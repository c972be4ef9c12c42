//! A skill as files.
