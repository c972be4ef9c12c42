//! PostgreSQL, the system of record.

pub mod embedded;
