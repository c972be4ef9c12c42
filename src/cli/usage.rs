//! `usage`.

use clap::Args;

use super::Operator;
use super::output::{money, table, word};
use crate::domain::error::Result;
use crate::engine::operations::usage::{DEFAULT_DAYS, Spending, Split, usage};

/// For all users, unless --user names one
#[derive(Args)]
pub struct Usage {
    /// What each row stands for
    #[arg(long, default_value = "day")]
    by: Split,
    /// Today and the days before it, in UTC
    #[arg(long, default_value_t = DEFAULT_DAYS)]
    days: u16,
}

impl Usage {
    pub(super) async fn run(self, Operator { engine, user, output }: &Operator) -> Result<()> {
        let row = |spent: &Spending| {
            let counts = [spent.calls, spent.prompt_tokens, spent.cached_tokens, spent.completion_tokens];
            let key = spent.key.clone().unwrap_or("(none)".into());
            [key]
                .into_iter()
                .chain(counts.map(|count| count.to_string()))
                .chain([money(spent.cost, spent.unpriced_tokens)])
        };
        output.print(&usage(engine, self.days, user.as_deref(), self.by).await?, |rows| match rows.is_empty() {
            true => "No model service was called in that time.".into(),
            false => table(
                &[&word(&self.by).to_uppercase(), "CALLS", "PROMPT", "OF IT CACHED", "REPLY", "COST"],
                rows.iter().map(row),
            ),
        })
    }
}
