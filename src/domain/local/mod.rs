//! The local analyst: it reads, drafts and judges with embeddings and signals, and needs no model.

pub mod boundaries;
mod calls;
mod chain;
mod chore;
pub mod draft;
pub mod exchange;
pub(super) mod feedback;
pub mod fit;
mod kinds;
pub(super) mod lessons;
mod naming;
mod ordering;
pub mod read;
mod remarks;
mod score;
mod template;
mod tool_steps;
