//! Gives atoms their vectors, and new ones when the embedding model changes.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use pgvector::Vector;
use sqlx::types::Json;

use super::{BURST_PAUSE, burst_is_before};
use crate::db::queue::Job;
use crate::db::{UserTx, sql};
use crate::domain::atom::{Passage, TrajectoryStatus};
use crate::domain::error::Result;
use crate::domain::ids::{AtomId, SkillId, TrajectoryId, UserId};
use crate::domain::progress::Unit;
use crate::domain::vector::{Meanings, blend};
use crate::engine::embedding::Space;
use crate::engine::skills::{self, target};
use crate::engine::{Engine, Outcome, trajectories};

type Unembedded = (AtomId, Json<Vec<Passage>>);

const ATOMS_AT_ONCE: usize = 128;
/// How long atoms wait for those of other conversations, with which they share a request and a transaction.
const GATHERING: Duration = Duration::from_millis(250);

pub(super) async fn queue(tx: &mut UserTx) -> Result<()> {
    let delay = if burst_is_before(tx, TrajectoryStatus::SplitDone).await? { GATHERING } else { Duration::ZERO };
    tx.enqueue_after(Job::Index { atom: None }, delay).await
}

/// Embeds a user's new atoms, or `only` one that failed among them.
pub async fn index(engine: &Engine, user: UserId, only: Option<AtomId>) -> Result<Outcome> {
    let find = match only {
        Some(atom) => sqlx::query_as("SELECT id, passages FROM atoms WHERE id = $1 AND space IS NULL").bind(atom),
        None => sqlx::query_as("SELECT id, passages FROM atoms WHERE state = 'read' ORDER BY id LIMIT $1")
            .bind(ATOMS_AT_ONCE as i64),
    };
    let atoms: Vec<Unembedded> = find.fetch_all(&mut *engine.db.begin(user).await?).await?;
    if atoms.is_empty() {
        return Ok(Outcome::Done);
    }
    let ids = atoms.iter().map(|(id, _)| *id).collect_vec();
    let space = engine.space(user).await?;
    let meanings = match only {
        Some(_) => engine.meanings(user, &space, &texts(&atoms)).await?,
        None => engine.meanings_where_possible(user, &space, &texts(&atoms)).await?,
    };
    let is_embedded =
        |(_, passages): &Unembedded| passages.iter().all(|passage| !meanings.of(&passage.text).is_empty());
    let (embedded, failed): (Vec<_>, Vec<_>) = atoms.into_iter().partition(is_embedded);

    let mut tx = engine.change_library(user).await?;
    store(&mut tx, &space, &embedded, &meanings).await?;
    for (atom, _) in failed {
        sqlx::query("UPDATE atoms SET state = 'deferred' WHERE id = $1").bind(atom).execute(&mut *tx).await?;
        tx.enqueue(Job::Index { atom: Some(atom) }).await?;
    }
    let owners = sqlx::query_scalar("SELECT DISTINCT trajectory_id FROM atoms WHERE id = ANY($1)").bind(&ids);
    let owners: Vec<TrajectoryId> = owners.fetch_all(&mut *tx).await?;
    trajectories::advance(&mut tx, &owners, None).await?;
    let delay = if burst_is_before(&mut tx, TrajectoryStatus::Indexed).await? { BURST_PAUSE } else { Duration::ZERO };
    tx.enqueue_after(Job::Route, delay).await?;
    tx.commit().await?;
    Ok(if ids.len() == ATOMS_AT_ONCE { Outcome::Again(Duration::ZERO) } else { Outcome::Done })
}

/// Moves whatever was embedded by another model into the current space, and gives that space.
///
/// Each batch commits, and every row names its space, so an interruption neither mixes spaces nor loses work.
pub async fn reembed(engine: &Engine, user: UserId) -> Result<Arc<Space>> {
    let space = engine.space(user).await?;
    let mut done = 0;
    let stale: Vec<SkillId> = loop {
        let mut tx = engine.db.begin(user).await?;
        let stale: Vec<Unembedded> =
            sqlx::query_as(sql!("atoms/in_other_space")).bind(&space.name).fetch_all(&mut *tx).await?;
        if stale.is_empty() {
            break sqlx::query_scalar(sql!("skills/in_other_space")).bind(&space.name).fetch_all(&mut *tx).await?;
        }
        drop(tx);
        engine.progress.update("Embedding atoms with the new model", done, None, Unit::Items);
        let meanings = engine.meanings(user, &space, &texts(&stale)).await?;
        let mut tx = engine.change_library(user).await?;
        store(&mut tx, &space, &stale, &meanings).await?;
        tx.commit().await?;
        done += stale.len() as u64;
    };
    for skill in stale {
        let mut tx = engine.change_library(user).await?;
        skills::summarise(&mut tx, skill).await?;
        tx.commit().await?;
        target::retarget(engine, user, skill).await?;
    }
    Ok(space)
}

fn texts(atoms: &[Unembedded]) -> Vec<String> {
    atoms.iter().flat_map(|(_, passages)| passages.iter()).map(|passage| passage.text.clone()).collect()
}

async fn store(tx: &mut UserTx, space: &Space, atoms: &[Unembedded], meanings: &Meanings) -> Result<()> {
    let vectors = |(id, passages): &Unembedded| {
        let whole = blend(passages.iter().map(|passage| (meanings.of(&passage.text), passage.weight)));
        (*id, Vector::from(whole), Vector::from(meanings.of(&passages[0].text).to_vec()))
    };
    let (ids, wholes, requests): (Vec<_>, Vec<_>, Vec<_>) = atoms.iter().map(vectors).multiunzip();
    sqlx::query(sql!("atoms/set_vectors"))
        .bind(&space.name)
        .bind(ids)
        .bind(wholes)
        .bind(requests)
        .execute(&mut **tx)
        .await?;
    Ok(())
}
