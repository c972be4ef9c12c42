//! What the night and `learn` do for the soul by themselves: pick the most telling conversations, observe, and evolve.

use std::cmp::Reverse;
use std::time::Duration;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use sqlx::PgConnection;

use super::evolve::{Pass, pass};
use super::observe::{Session, analyse, current_facet, store};
use super::state;
use crate::db::queue::{Job, UserJob, enqueue};
use crate::db::sql;
use crate::domain::atom::TrajectoryStatus;
use crate::domain::error::{ErrorKind, Result};
use crate::domain::ids::{TrajectoryId, UserId};
use crate::domain::soul::facet::{Facet, has_room};
use crate::domain::soul::observer::OwnWords;
use crate::engine::learn::{BURST_PAUSE, burst_is_before};
use crate::engine::{Engine, Outcome, trajectories};

#[derive(sqlx::FromRow)]
struct Unobserved {
    id: TrajectoryId,
    conversation_id: String,
    started_at: DateTime<Utc>,
    shared_messages: i32,
    has_facet: bool,
    was_looked_at: bool,
}

/// For each user that the connection sees, and who has something to observe.
pub async fn queue_where_due(connection: &mut PgConnection) -> Result<()> {
    for user in sqlx::query_scalar(sql!("soul/users_to_observe")).fetch_all(&mut *connection).await? {
        enqueue(connection, UserJob { user, job: Job::Observe }, Duration::ZERO).await?;
    }
    Ok(())
}

pub async fn set_automatic(engine: &Engine, user: UserId, is_on: bool) -> Result<()> {
    let mut tx = engine.db.begin(user).await?;
    sqlx::query("UPDATE user_evolution_config SET observes_by_itself = $1").bind(is_on).execute(&mut *tx).await?;
    tx.commit().await
}

pub async fn observe(engine: &Engine, user: UserId) -> Result<Outcome> {
    let (mut tx, settings) = (engine.db.begin(user).await?, &engine.settings.soul.observe);
    let start = sqlx::query_as("SELECT now(), observes_by_itself FROM user_evolution_config");
    let (start, true): (DateTime<Utc>, bool) = start.fetch_one(&mut *tx).await? else { return Ok(Outcome::Done) };
    if burst_is_before(&mut tx, TrajectoryStatus::Done).await? {
        return Ok(Outcome::Again(BURST_PAUSE / 2));
    }
    let unobserved = sqlx::query_as(sql!("soul/unobserved")).bind(i64::from(settings.max_history_conversations));
    let (unobserved, mut telling): (Vec<Unobserved>, _) = (unobserved.fetch_all(&mut *tx).await?, Vec::new());
    drop(tx);
    for conversation in unobserved {
        let has_grown = |words: &OwnWords, facet: &Facet| conversation.was_looked_at && words.says_more_than(facet);
        if conversation.has_facet
            && current_facet(engine, user, &conversation.conversation_id, has_grown).await?.is_some()
        {
            continue;
        }
        let mut tx = engine.db.begin(user).await?;
        // What a fork shares with its origin counts only there.
        let own = trajectories::messages_in(&mut tx, conversation.id, conversation.shared_messages..i32::MAX).await?;
        let remarks = tokio::task::block_in_place(|| OwnWords::of(&own).remarks().len());
        telling.extend((remarks > 0).then_some((remarks, conversation)));
    }
    let mut taken = state::list_facets(engine, user).await?.iter().map(|stored| stored.facet.timestamp).collect_vec();

    telling.sort_by_key(|(remarks, _)| Reverse(*remarks));
    telling.retain(|(_, conversation)| {
        let fits = has_room(&taken, conversation.started_at, settings.max_facets_per_day);
        taken.extend(fits.then_some(conversation.started_at));
        fits
    });
    let latest = telling
        .into_iter()
        .map(|(_, conversation)| conversation)
        .sorted_by_key(|conversation| Reverse(conversation.started_at));
    for Unobserved { conversation_id: session_id, started_at, .. } in latest.take(settings.max_history_facets) {
        let session = Session { session_id, replace: None };
        let stored = async {
            store(engine, user, &session, analyse(engine, user, &session.session_id).await?, Some(started_at)).await
        };
        match stored.await {
            // One that was forgotten or observed meanwhile, or that the model cannot make sense of, holds up no other.
            Err(error) if !matches!(error.kind, ErrorKind::NotFound | ErrorKind::Conflict | ErrorKind::Invalid) => {
                return Err(error);
            }
            _ => {}
        }
    }
    let mut tx = engine.db.begin(user).await?;
    let mark = "UPDATE evolution_trajectories SET observed_revision = revision WHERE observed_revision IS DISTINCT FROM revision AND processed_at <= $1";
    sqlx::query(mark).bind(start).execute(&mut *tx).await?;
    tx.commit().await?;
    pass(engine, user, Pass::Automatic).await.map(|_| Outcome::Done)
}
