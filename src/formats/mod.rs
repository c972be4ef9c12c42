//! One reader for each conversation format.
