//! `sql` and `report`.

use clap::Args;
use itertools::Itertools;
use serde_json::Value;

use super::Operator;
use super::output::table;
use crate::domain::error::{Error, Result};
use crate::engine::query::{Rows, query, reports};

#[derive(Args)]
pub struct Sql {
    /// One SELECT. It sees the rows of the user given by --user
    #[arg(allow_hyphen_values = true)]
    query: String,
    #[command(flatten)]
    view: View,
}

#[derive(Args)]
pub struct Report {
    /// Without it, the reports are listed
    name: Option<String>,
    #[command(flatten)]
    view: View,
}

#[derive(Args)]
struct View {
    /// See the rows of all users
    #[arg(long)]
    all_users: bool,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

impl Sql {
    pub(super) async fn run(self, operator: &Operator) -> Result<()> {
        self.view.print(operator, &self.query).await
    }
}

impl Report {
    pub(super) async fn run(self, operator: &Operator) -> Result<()> {
        let reports = reports();
        let Some(name) = self.name else {
            return operator.output.print(&reports, |reports| {
                table(
                    &["REPORT", "WHAT IT SHOWS"],
                    reports.iter().map(|report| [report.name.into(), report.about.into()]),
                )
            });
        };
        let report = reports.iter().find(|report| report.name == name).ok_or_else(|| {
            Error::usage(format!(
                "there is no report {name:?}; there are {}",
                reports.iter().map(|report| report.name).join(", ")
            ))
        })?;
        self.view.print(operator, report.query).await
    }
}

impl View {
    async fn print(&self, operator @ Operator { engine, output, .. }: &Operator, text: &str) -> Result<()> {
        let user = if self.all_users { None } else { Some(operator.known_user().await?) };
        let Rows { columns, rows } = query(engine, user, text).await?;
        let cell = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) if self.csv => inert(text),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let cells = || rows.iter().map(|row| row.values().map(cell).collect_vec());
        output.print(&rows, |_| match self.csv {
            true => csv([columns.iter().map(|name| inert(name)).collect()].into_iter().chain(cells())),
            false => table(&columns, cells()),
        })
    }
}

/// A spreadsheet would run text that looks like a formula, and make 7 of `007`. An apostrophe keeps it text.
fn inert(text: &str) -> String {
    let is_formula =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let is_altered = text.parse::<f64>().is_ok_and(|number| number.is_finite() && number.to_string() != text);
    if is_formula || is_altered { format!("'{text}") } else { text.into() }
}

/// All text is quoted, so that a spreadsheet that splits at semicolons finds no formula inside a cell either.
fn csv(rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    rows.for_each(|row| writer.write_record(row).expect("rows of one length fit in memory"));
    String::from_utf8(writer.into_inner().expect("memory takes the rest")).expect("text stays text")
}
