//! OpenCode's `opencode.db`, opened read-only, so that it may be in use.

use std::collections::HashMap;
use std::ops::ControlFlow;

use futures::executor::{block_on, block_on_stream};
use serde_json::{Value, json};
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection, SqliteRow};
use sqlx::{Connection, Row};

use super::Session;
use crate::formats::agents::Transcript;
use crate::formats::json::storable;
use crate::formats::limits::{self, MAX_CONVERSATION_BYTES};
use crate::formats::source::Source;
use crate::formats::{Format, Report};

pub(in crate::formats) const FORMAT: Format =
    Format { name: "OpenCode's database", claims: |source| source.head.starts_with("SQLite format 3"), read };

/// The tables of one version of OpenCode. An upgraded database has both, and a session may be in either.
struct Layout {
    table: &'static str,
    sessions: &'static str,
    /// Each gives an id, a type and JSON, for one session.
    messages: &'static str,
    parts: Option<&'static str>,
}

const LAYOUTS: [Layout; 2] = [
    Layout {
        table: "message",
        sessions: "SELECT DISTINCT session_id FROM message",
        messages: "SELECT id, NULL, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id",
        parts: Some("SELECT message_id, NULL, CAST(data AS BLOB) FROM part WHERE session_id = ? ORDER BY id"),
    },
    Layout {
        table: "session_message",
        sessions: "SELECT DISTINCT session_id FROM session_message",
        messages: "SELECT id, type, CAST(data AS BLOB) FROM session_message WHERE session_id = ? ORDER BY seq",
        parts: None,
    },
];

const INFO: [(&str, &str); 2] =
    [("session_v2", "SELECT * FROM session_v2 WHERE id = ?"), ("session", "SELECT * FROM session WHERE id = ?")];

fn read(_: Source, report: &mut Report) -> ControlFlow<()> {
    let options = SqliteConnectOptions::new().filename(report.path).read_only(true);
    let mut connection = match block_on(SqliteConnection::connect_with(&options)) {
        Ok(connection) => connection,
        Err(error) => return report.problem(None, unreadable(error)),
    };
    let flow = read_sessions(&mut connection, report).unwrap_or_else(|cause| report.problem(None, cause));
    // Nothing was written, so a failure to close loses nothing.
    let _ = block_on(connection.close());
    flow
}

fn read_sessions(connection: &mut SqliteConnection, report: &mut Report) -> Result<ControlFlow<()>, String> {
    let tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE 'CREATE VIRTUAL%' AND (
        name IN ('session', 'session_v2') OR name IN ('message', 'session_message') AND (
            SELECT count(*) FROM pragma_table_info(sqlite_master.name) WHERE name IN ('session_id', 'time_created', 'data')
        ) = 3)";
    let tables = strings(connection, tables)?;
    let has = |table: &str| tables.iter().any(|name| name == table);
    let layouts: Vec<_> = LAYOUTS.iter().filter(|layout| has(layout.table)).collect();
    let mut ids = std::collections::BTreeSet::new();
    for layout in &layouts {
        ids.extend(strings(connection, layout.sessions)?);
    }
    Ok(ids.iter().try_for_each(|id| {
        let transcripts = info(connection, id, has).and_then(|info| {
            layouts.iter().map(|layout| transcript(connection, layout, id, &info)).collect::<Result<Vec<_>, _>>()
        });
        let progress = |transcript: &Transcript| {
            (transcript.messages().filter(|message| message.is_user_turn()).count(), transcript.messages().count())
        };
        match transcripts {
            Ok(transcripts) => report.transcript(transcripts.into_iter().max_by_key(progress).unwrap_or_default()),
            Err(cause) => report.problem(None, format!("session {id}: {cause}")),
        }
    }))
}

/// The session's row, in the form that it has in an export. Its columns differ between versions.
fn info(connection: &mut SqliteConnection, id: &str, has: impl Fn(&str) -> bool) -> Result<Value, String> {
    for (_, query) in INFO.into_iter().filter(|(table, _)| has(table)) {
        if let Some(row) = block_on(sqlx::query(query).bind(id).fetch_optional(&mut *connection)).map_err(unreadable)? {
            let text = |column: &str| row.try_get::<Option<String>, _>(column).ok().flatten().map(without_nul);
            return Ok(json!({
                "id": without_nul(id.into()),
                "parentID": text("parent_id"),
                "directory": text("directory"),
                "revert": text("revert").and_then(|revert| revert.parse::<Value>().ok()),
                "time": {"created": row.try_get::<i64, _>("time_created").ok()},
            }));
        }
    }
    Ok(json!({"id": without_nul(id.into())}))
}

fn transcript(
    connection: &mut SqliteConnection,
    layout: &Layout,
    id: &str,
    info: &Value,
) -> Result<Transcript, String> {
    // Messages are read first, so that each of them finds its parts while OpenCode goes on writing.
    let messages = objects(connection, layout.messages, id)?;
    let mut parts: HashMap<String, Vec<Value>> = HashMap::new();
    for (message, part) in layout.parts.map_or(Ok(Vec::new()), |query| objects(connection, query, id))? {
        parts.entry(message).or_default().push(part);
    }
    let mut session = Session::new(info);
    for (id, mut message) in messages {
        let parts = parts.remove(&id).unwrap_or_default();
        message["id"] = id.into();
        session.add(&message, &parts);
    }
    Ok(session.transcript)
}

fn objects(connection: &mut SqliteConnection, query: &'static str, id: &str) -> Result<Vec<(String, Value)>, String> {
    let mut bytes = 0;
    let columns = |row: SqliteRow| Ok((row.try_get(0)?, row.try_get(1)?, row.try_get(2)?));
    block_on_stream(sqlx::query(query).bind(id).fetch(connection))
        .map(|row| {
            let (id, kind, data): (String, Option<String>, Vec<u8>) = row.and_then(columns).map_err(unreadable)?;
            bytes += data.len();
            if bytes > MAX_CONVERSATION_BYTES {
                return Err(limits::too_many_bytes());
            }
            let mut object: serde_json::Map<_, _> =
                serde_json::from_slice(&storable(&data)).map_err(|_| "a row holds no JSON object")?;
            object.extend(kind.map(|kind| ("type".into(), kind.into())));
            Ok((id, object.into()))
        })
        .collect()
}

fn strings(connection: &mut SqliteConnection, query: &'static str) -> Result<Vec<String>, String> {
    block_on(sqlx::query_scalar(query).fetch_all(connection)).map_err(unreadable)
}

fn without_nul(text: String) -> String {
    text.replace('\0', "")
}

fn unreadable(error: sqlx::Error) -> String {
    format!("the database cannot be read: {error}")
}
