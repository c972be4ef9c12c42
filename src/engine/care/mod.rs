//! Looking after the data: exporting and erasing a user, and making the database and git from each other.

pub mod repositories;
pub mod scrubs;
pub mod users;
