//! What a caller can choose about generating and running, on the command line and over HTTP alike.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::domain::error::{Error, Result};
use crate::domain::gate::plan::DEFAULT_CASES;
use crate::domain::gate::suite::MAX_CASES;

const MAX_REPEATS: usize = 10;
const DEFAULT_REPEATS: usize = 3;
const DEFAULT_CONCURRENCY: usize = 8;
const MAX_CONCURRENCY: usize = 64;
const MAX_ADDED_CASES: usize = 30;
const MAX_CUT_AT: usize = 100_000;

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct GenerateOptions {
    /// How many cases each suite is to have. Those that it has are kept
    #[arg(long, default_value_t = DEFAULT_CASES, value_name = "N")]
    pub cases: usize,
    /// Start again from an empty suite
    #[arg(long)]
    pub replace: bool,
    /// Make no call that could take the total past this many tokens
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<u64>,
}

impl Default for GenerateOptions {
    fn default() -> Self {
        Self { cases: DEFAULT_CASES, replace: false, max_tokens: None }
    }
}

impl GenerateOptions {
    pub fn validate(&self) -> Result<()> {
        let is_valid = (1..=MAX_CASES).contains(&self.cases);
        is_valid.ok_or_else(|| Error::usage(format!("cases is from 1 to {MAX_CASES}")))
    }
}

/// A runner's command is no option here, as these also come over HTTP.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct RunOptions {
    /// How often each case runs in each arm
    #[arg(long, default_value_t = DEFAULT_REPEATS, value_name = "N")]
    pub repeats: usize,
    /// How many runs are under way at once, within the model's limits
    #[arg(long, default_value_t = DEFAULT_CONCURRENCY, value_name = "N")]
    pub concurrency: usize,
    /// Make no call that could take the total past this many tokens
    #[arg(long, value_name = "N")]
    pub max_tokens: Option<u64>,
    /// Add this many cases to each tier in which one case would flip the status, and run them too
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub add_cases: usize,
    /// Use no judge. Such results cannot pass the gate
    #[arg(long)]
    pub assertions_only: bool,
    /// End the model's outputs at this many tokens, and grade them as they are
    #[arg(long, value_name = "N")]
    pub cut_at: Option<usize>,
    /// Reuse no earlier run
    #[arg(long)]
    pub fresh: bool,
}

impl Default for RunOptions {
    fn default() -> Self {
        let (repeats, concurrency) = (DEFAULT_REPEATS, DEFAULT_CONCURRENCY);
        Self {
            repeats,
            concurrency,
            max_tokens: None,
            add_cases: 0,
            assertions_only: false,
            cut_at: None,
            fresh: false,
        }
    }
}

impl RunOptions {
    pub fn validate(&self) -> Result<()> {
        let limits = [
            ("repeats", self.repeats, 1..=MAX_REPEATS),
            ("concurrency", self.concurrency, 1..=MAX_CONCURRENCY),
            ("the number of added cases", self.add_cases, 0..=MAX_ADDED_CASES),
            ("the cut", self.cut_at.unwrap_or(1), 1..=MAX_CUT_AT),
        ];
        match limits.into_iter().find(|(_, value, range)| !range.contains(value)) {
            Some((name, _, range)) => Err(Error::usage(format!("{name} is from {} to {}", range.start(), range.end()))),
            None => Ok(()),
        }
    }
}
