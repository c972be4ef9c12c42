//! Read-only SQL for whoever holds the database. It is never offered to a remote caller.

use include_dir::{Dir, include_dir};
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

/// A query that ships in `sql/reports/`.
#[derive(Debug, serde::Serialize)]
pub struct Report {
    pub name: &'static str,
    pub about: &'static str,
    pub query: &'static str,
}

pub fn reports() -> Vec<Report> {
    static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/sql/reports");
    let report = |file: &'static include_dir::File| {
        let (about, query) = file.contents_utf8()?.strip_prefix("-- ")?.split_once('\n')?;
        Some(Report { name: file.path().file_stem()?.to_str()?, about, query })
    };
    FOLDER.files().filter_map(report).sorted_by_key(|report| report.name).collect()
}

/// Runs one query as `user` sees the database, or with none across all users.
pub async fn query(engine: &Engine, user: Option<UserId>, text: &str) -> Result<Rows> {
    match user {
        Some(user) => read_only(&mut *engine.db.begin(user).await?, text).await,
        None => read_only(&mut *engine.db.begin_for_all_users().await?, text).await,
    }
}

async fn read_only(tx: &mut sqlx::PgConnection, text: &str) -> Result<Rows> {
    let text = text.trim().trim_end_matches(';');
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
