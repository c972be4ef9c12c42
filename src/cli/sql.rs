//! `sql`.

use clap::Args;
use serde_json::Value;

use super::Context;
use super::output::table;
use crate::domain::error::Result;
use crate::engine::query::{Rows, query};

#[derive(Args)]
pub struct Sql {
    /// One SELECT. It sees the rows of the user given by --user
    #[arg(allow_hyphen_values = true)]
    query: String,
}

impl Sql {
    pub(super) async fn run(self, Context { engine, user, output }: &Context) -> Result<()> {
        let Rows { columns, rows } = query(engine, *user, &self.query).await?;
        let cell = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        output.print(&rows, |rows| table(&columns, rows.iter().map(|row| row.values().map(cell))))
    }
}
