//! Prints results for people or for programs.

use std::io::{IsTerminal, Write};
use std::sync::Arc;

use comfy_table::{ContentArrangement, Table, presets};
use serde::Serialize;

use super::progress::Display;
use crate::domain::error::{Context, Error, Result};

#[derive(Clone)]
pub struct Output {
    pub json: bool,
    pub display: Arc<Display>,
}

impl Output {
    /// Prints `value` as a line of JSON, or else as `text` words it.
    pub fn print<T: Serialize>(&self, value: &T, text: impl FnOnce(&T) -> String) -> Result<()> {
        self.display.clear();
        let mut printed = if self.json { serde_json::to_string(value).context("writing JSON")? } else { text(value) };
        if std::io::stdout().is_terminal() {
            printed = without_controls(&printed);
        }
        if !printed.is_empty() && !printed.ends_with('\n') {
            printed.push('\n');
        }
        self.write(printed.as_bytes())
    }

    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        match std::io::stdout().write_all(bytes) {
            // The reader, such as `head`, has all that it wants.
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
            written => written.context("writing the output"),
        }
    }

    pub fn warn(&self, text: impl std::fmt::Display) {
        self.display.clear();
        drop(writeln!(std::io::stderr(), "{}", without_controls(&text.to_string())));
    }

    pub fn error(&self, error: &Error) {
        self.warn(format_args!("error: {error}"));
        if let Some(hint) = &error.hint {
            self.warn(hint);
        }
    }
}

/// A conversation could otherwise move the cursor or retitle the window.
fn without_controls(text: &str) -> String {
    text.chars().filter(|character| !character.is_control() || matches!(character, '\n' | '\t')).collect()
}

pub fn table<Row: IntoIterator<Item = String>>(
    header: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = Row>,
) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_header(header.iter().map(AsRef::as_ref));
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| without_controls(&cell))));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// A state as JSON and SQL spell it.
pub fn word(state: &impl Serialize) -> String {
    serde_json::to_value(state).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

pub fn date(time: chrono::DateTime<chrono::Utc>) -> String {
    time.format("%Y-%m-%d %H:%M").to_string()
}

/// "1 skill", "2 skills".
pub fn count<Number: std::fmt::Display>(number: Number, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// In the currency of the prices. Tokens that have no price stand for themselves.
pub fn money(cost: Option<f64>, unpriced_tokens: i64) -> String {
    match (cost, unpriced_tokens) {
        (Some(cost), 0) => format!("{cost:.4}"),
        (Some(cost), tokens) => format!("{cost:.4} and {}", count(tokens, "unpriced token")),
        (None, tokens) => count(tokens, "token"),
    }
}
