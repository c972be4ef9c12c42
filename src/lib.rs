//! skillmill turns a person's AI conversations into tested, versioned skills.
//!
//! A module imports only from those declared above it.

pub mod domain;

pub mod formats;

pub mod db;

pub mod models;

pub mod git;

pub mod engine;

pub mod jobs;

pub mod http;

pub mod mcp;

pub mod cli;
