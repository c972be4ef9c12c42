//! Erases a conversation and all that rested on it alone. It is the one thing that rewrites history.

use itertools::Itertools;
use serde::Serialize;
use uuid::Uuid;

use super::care::scrubs;
use super::learn::ingest::reopen_forks;
use super::skills::{self, projection, tend, versions};
use super::{Engine, gate, soul, trajectories};
use crate::db::queue::Job;
use crate::db::{Lock, UserTx, sql};
use crate::domain::error::Result;
use crate::domain::grounding::owes_words_to;
use crate::domain::ids::{RuleId, SkillId, TrajectoryId, UserId};
use crate::domain::proposal::retract;
use crate::domain::skill::Rule;
use crate::domain::text::head;
use crate::domain::text::words::terms;

/// A conversation in which the user said fewer words than this is a greeting, which others may share by chance.
const TELLING_WORDS: usize = 3;

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Forgotten {
    /// It and its copies under other ids.
    pub conversations: usize,
    pub rules: usize,
    pub skills_deleted: usize,
}

#[derive(sqlx::FromRow)]
struct Scrubbed {
    skill_id: SkillId,
    #[sqlx(flatten)]
    rule: Rule,
}

pub async fn forget(engine: &Engine, user: UserId, conversation_id: &str) -> Result<Forgotten> {
    let mut tx = engine.db.begin_locked(user, Lock::Conversations).await?;
    tx.lock(Lock::Library).await?;
    let id = trajectories::require(&mut tx, conversation_id).await?;
    let mut copies: Vec<(TrajectoryId, String, Option<Uuid>)> =
        sqlx::query_as(sql!("forgetting/copies")).bind(id).fetch_all(&mut *tx).await?;
    let mut telling = Vec::new();
    for (copy, ..) in &copies {
        telling.extend(is_telling(&mut tx, *copy).await?.then_some(*copy));
    }
    copies.retain(|(copy, ..)| *copy == id || telling.contains(copy));
    let (ids, names): (Vec<TrajectoryId>, Vec<&str>) = copies.iter().map(|(id, name, _)| (*id, name.as_str())).unzip();
    let text = copies.iter().find(|copy| copy.0 == id && telling.contains(&id)).and_then(|copy| copy.2);
    let identities = names.iter().map(|name| name.to_string()).chain(text.map(|chain| chain.to_string()));
    bury(&mut tx, &identities.collect_vec()).await?;

    // A line that others support too may still be in the words of this one.
    let shared: Vec<(RuleId, String, String, String)> =
        sqlx::query_as(sql!("forgetting/shared_rules")).bind(&ids).fetch_all(&mut *tx).await?;
    let quoting = shared.iter().filter(|(_, text, forgotten, kept)| owes_words_to(text, forgotten, kept));
    let quoting = quoting.map(|(rule, ..)| *rule).collect_vec();
    let scrubbed: Vec<Scrubbed> =
        sqlx::query_as(sql!("forgetting/rules")).bind(&ids).bind(quoting).fetch_all(&mut *tx).await?;
    let fed = "SELECT skill_id FROM skill_trajectory_links WHERE trajectory_id = ANY($1)";
    let fed: Vec<SkillId> = sqlx::query_scalar(fed).bind(&ids).fetch_all(&mut *tx).await?;
    let affected = fed.into_iter().chain(scrubbed.iter().map(|scrubbed| scrubbed.skill_id)).unique().collect_vec();
    sqlx::query("DELETE FROM evolution_trajectories WHERE id = ANY($1)").bind(&ids).execute(&mut *tx).await?;
    sqlx::query("WITH uses AS (DELETE FROM skill_uses WHERE conversation_id = ANY($1)) DELETE FROM turn_ratings WHERE conversation_id = ANY($1)").bind(&names).execute(&mut *tx).await?;
    gate::stored::forget(&mut tx, &names, &scrubbed.iter().map(|scrubbed| scrubbed.skill_id).collect_vec()).await?;
    clear_embeddings(&mut tx).await?;
    reopen_forks(&mut tx, &ids, 0).await?;

    let mut skills_deleted = 0;
    for &skill in &affected {
        let rules =
            scrubbed.iter().filter(|scrubbed| scrubbed.skill_id == skill).map(|scrubbed| &scrubbed.rule).collect_vec();
        versions::rewrite(&mut tx, skill, |files| rules.iter().try_for_each(|rule| retract(files, rule))).await?;
        skills_deleted += sqlx::query(sql!("forgetting/skill")).bind(skill).fetch_all(&mut *tx).await?.len();
        skills::evidence_changed(&mut tx, skill).await?;
        tx.enqueue(Job::Project { skill }).await?;
    }
    let mut tx = soul::forgetting::forget(engine, tx, &names).await?;
    scrubs::announce(&mut tx, user).await?;
    tx.commit().await?;

    // The jobs above make sure of this after a crash. Doing it now means that it is done when the caller is told so.
    for &skill in &affected {
        projection::project(engine, user, skill).await.map_err(scrubs::still_on_disk)?;
    }
    soul::projection::project(engine, user).await.map_err(scrubs::still_on_disk)?;
    for &skill in &affected {
        if tend::tend(engine, user, skill).await.is_err() {
            break;
        }
    }
    Ok(Forgotten { conversations: ids.len(), rules: scrubbed.len(), skills_deleted })
}

async fn is_telling(tx: &mut UserTx, id: TrajectoryId) -> Result<bool> {
    let messages = trajectories::messages_in(tx, id, 0..20).await?;
    let said = messages.iter().filter(|message| message.is_user_turn());
    Ok(said.map(|message| terms(head(&message.text, 1000)).len()).sum::<usize>() >= TELLING_WORDS)
}

/// Keeps conversations with these ids, or these hashes of their text, from being stored again.
async fn bury(tx: &mut UserTx, identities: &[String]) -> Result<()> {
    let bury = "INSERT INTO tombstones (digest) \
        SELECT operations.tombstone(external_id, unnest($1)) FROM user_evolution_config ON CONFLICT DO NOTHING";
    sqlx::query(bury).bind(identities).execute(&mut **tx).await?;
    Ok(())
}

/// Keeps all of a user's conversations from being stored again, under their ids or others.
pub(super) async fn bury_all(tx: &mut UserTx) -> Result<()> {
    let all: Vec<(TrajectoryId, String, Option<Uuid>)> =
        sqlx::query_as(sql!("forgetting/identities")).fetch_all(&mut **tx).await?;
    let mut identities = Vec::new();
    for (id, name, text) in all {
        let is_telling = is_telling(tx, id).await?;
        identities.extend(text.filter(|_| is_telling).map(|chain| chain.to_string()).into_iter().chain([name]));
    }
    bury(tx, &identities).await
}

/// The cache cannot tell which conversation a vector came from, so all of the user's go.
pub(super) async fn clear_embeddings(tx: &mut UserTx) -> Result<()> {
    sqlx::query("DELETE FROM embedding_cache").execute(&mut **tx).await?;
    Ok(())
}

/// Whether a conversation was forgotten, under this id or another, or is a forgotten one that has grown.
pub(super) async fn is_forgotten(tx: &mut UserTx, conversation_id: &str, chain: &[Uuid]) -> Result<bool> {
    let identities = chain.iter().map(Uuid::to_string).chain([conversation_id.to_owned()]).collect_vec();
    Ok(sqlx::query_scalar(sql!("forgetting/is_forgotten")).bind(identities).fetch_one(&mut **tx).await?)
}
