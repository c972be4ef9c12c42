//! Listing and searching atoms.

use futures::FutureExt;
use itertools::Itertools;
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
const FIRST_ROUND: i32 = 12;

#[derive(Debug, Serialize, sqlx::FromRow, utoipa::ToSchema)]
pub struct ListedAtom {
    pub conversation_id: String,
    /// `start` and `end` index the stored messages, half open.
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
    let mut tx = engine.db.begin(user).await?;
    let all =
        sqlx::query_scalar("SELECT id FROM atoms ORDER BY trajectory_id, start_message").fetch_all(&mut *tx).await?;
    load(&mut tx, all).await
}

/// The atoms that match by meaning or by words, best first.
///
/// It looks deeper in rounds, and each only adds to the last. So a short list is quick, and is how a longer one begins.
pub async fn search(engine: &Engine, user: UserId, query: &str, limit: usize) -> Result<Vec<ListedAtom>> {
    let query = brief(&redact(query), QUERY_CHARACTERS);
    if query.is_empty() {
        return Err(Error::usage("there is nothing to search for"));
    }
    // Whatever the embedding service makes of it, the query is not at fault.
    let as_outage = |error: Error| match error.kind {
        ErrorKind::Internal => error,
        _ => Error { kind: ErrorKind::Unavailable, ..error },
    };
    let (space, words) = (engine.space(user).await.map_err(as_outage)?, Vec::from_iter(terms(&query)));
    let embed = async {
        let embedded = engine.embed(user, &space, std::slice::from_ref(&query), false);
        let (mut vectors, _) = tokio::try_join!(embedded, reembed(engine, user)).map_err(as_outage)?;
        Result::<_>::Ok(Vector::from(vectors.swap_remove(0)))
    };
    let (embedding, mut found, mut depth) = (embed.shared(), Vec::new(), FIRST_ROUND);
    loop {
        let by_meaning = async {
            let find = "SELECT id, row_number() OVER () FROM nearest_atoms($1, $2, $3) WHERE similarity > 0.35";
            let find = sqlx::query_as(find).bind(embedding.clone().await?).bind(&space.name).bind(4 * depth);
            Result::<_>::Ok(find.fetch_all(&mut *engine.db.begin(user).await?).await?)
        };
        let by_words = async {
            let find = sqlx::query_as("SELECT * FROM atoms_with_words($1, $2, $3)").bind(&words).bind(&query);
            let find = find.bind(20 + 4 * depth);
            Ok(find.fetch_all(&mut *engine.db.begin(user).await?).await?)
        };
        let (by_meaning, by_words) = tokio::try_join!(by_meaning, by_words)?;
        found = found.into_iter().chain(fuse(by_meaning, by_words)).unique().take(depth as usize).collect_vec();
        if found.len() >= limit || found.len() < depth as usize {
            found.truncate(limit);
            return load(&mut engine.db.begin(user).await?, found).await;
        }
        depth *= 5;
    }
}

/// Reciprocal rank fusion, in which the words win a tie.
fn fuse(by_meaning: Vec<(AtomId, i64)>, by_words: Vec<(AtomId, i64)>) -> impl Iterator<Item = AtomId> {
    let places = by_meaning.into_iter().chain(by_words.into_iter().map(|(id, rank)| (id, rank - 1)));
    let scores = places.map(|(id, rank)| (id, 1.0 / (60 + rank) as f64)).into_grouping_map().sum();
    scores.into_iter().sorted_by(|left, right| right.1.total_cmp(&left.1).then(right.0.cmp(&left.0))).map(|(id, _)| id)
}

pub(super) async fn load(tx: &mut UserTx, ids: Vec<AtomId>) -> Result<Vec<ListedAtom>> {
    Ok(sqlx::query_as(sql!("atoms/list")).bind(ids).fetch_all(&mut **tx).await?)
}
