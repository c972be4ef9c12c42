//! Read-only SQL for whoever holds the database. It is never offered to a remote caller.

use itertools::Itertools;
use serde_json::{Map, Value};
use sqlx::types::Json;
use sqlx::{AssertSqlSafe, Column, Executor, SqlSafeStr, Statement};

use super::Engine;
use crate::domain::error::{Error, Result};
use crate::domain::ids::UserId;

pub struct Rows {
    /// A name that the query gives twice gets a number the second time.
    pub columns: Vec<String>,
    pub rows: Vec<Map<String, Value>>,
}

/// Runs one query as `user` sees the database.
pub async fn query(engine: &Engine, user: UserId, text: &str) -> Result<Rows> {
    let text = text.trim().trim_end_matches(';');
    let mut tx = engine.db.begin(user).await?;
    sqlx::query("SET TRANSACTION READ ONLY").execute(&mut *tx).await?;
    let statement = (&mut *tx).prepare(AssertSqlSafe(text).into_sql_str()).await?;
    let mut columns: Vec<String> = Vec::new();
    for name in statement.columns().iter().map(Column::name) {
        let numbered = (2..).map(|count| format!("{name}_{count}"));
        columns.extend(std::iter::once(name.to_owned()).chain(numbered).find(|name| !columns.contains(name)));
    }
    if columns.is_empty() {
        return Err(Error::invalid("`sql` is read-only, and runs one query that returns rows"));
    }
    let names = columns.iter().map(|name| format!("\"{}\"", name.replace('"', "\"\""))).join(", ");
    let as_json =
        format!("WITH skillmill_rows ({names}) AS (\n{text}\n) SELECT row_to_json(skillmill_rows) FROM skillmill_rows");
    let rows: Vec<Json<Map<String, Value>>> = sqlx::query_scalar(AssertSqlSafe(as_json)).fetch_all(&mut *tx).await?;
    Ok(Rows { columns, rows: rows.into_iter().map(|row| row.0).collect() })
}
