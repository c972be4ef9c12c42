//! How a user likes to work: what a conversation shows of it, the matrices that keep it, and what is made from those.

pub mod arena;
pub mod facet;
pub mod issue;
pub mod matrix;
pub mod observer;
pub mod profile;
pub mod recipe;
pub mod review;
pub mod settings;
