//! Listing and searching atoms.

use pgvector::Vector;
use serde::Serialize;

use super::Engine;
use super::learn::index::reembed;
use crate::db::{UserTx, sql};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::{AtomId, UserId};
use crate::domain::redact::redact;
use crate::domain::text::brief;
use crate::domain::text::words::terms;

const QUERY_CHARACTERS: usize = 2000;

#[derive(Debug, Serialize, sqlx::FromRow, utoipa::ToSchema)]
pub struct ListedAtom {
    pub conversation_id: String,
    /// `start` and `end` index the source's messages, half open.
    pub start: i32,
    pub end: i32,
    pub intent: String,
    pub summary: String,
    pub tags: Vec<String>,
    pub category: String,
    pub score: i16,
    pub weight: i16,
    pub skill: Option<String>,
    /// Why the atom could not be placed.
    pub error: Option<String>,
}

pub async fn list(engine: &Engine, user: UserId) -> Result<Vec<ListedAtom>> {
    load(&mut engine.db.begin(user).await?, None).await
}

/// The atoms that match by meaning or by words, best first.
pub async fn search(engine: &Engine, user: UserId, query: &str, limit: u16) -> Result<Vec<ListedAtom>> {
    let query = brief(&redact(query), QUERY_CHARACTERS);
    if query.is_empty() {
        return Err(Error::usage("there is nothing to search for"));
    }
    let space = reembed(engine, user).await?;
    // Whatever the service makes of it, the query is not at fault.
    let embedded = engine.embed(user, &space, std::slice::from_ref(&query), false).await;
    let embedding = embedded.map_err(|error| Error { kind: ErrorKind::Unavailable, ..error })?.swap_remove(0);
    let mut tx = engine.db.begin(user).await?;
    let search = sqlx::query_scalar(sql!("atoms/search")).bind(Vector::from(embedding)).bind(&space.name);
    let found =
        search.bind(Vec::from_iter(terms(&query))).bind(&query).bind(i32::from(limit)).fetch_all(&mut *tx).await?;
    load(&mut tx, Some(found)).await
}

pub(super) async fn load(tx: &mut UserTx, only: Option<Vec<AtomId>>) -> Result<Vec<ListedAtom>> {
    Ok(sqlx::query_as(sql!("atoms/list")).bind(only).fetch_all(&mut **tx).await?)
}
