//! Erases a conversation and all that rested on it alone. It is the one thing that rewrites history.

use std::collections::BTreeSet;

use itertools::{Either, Itertools};
use serde::Serialize;

use super::care::scrubs;
use super::learn::ingest::reopen_forks;
use super::skills::{self, projection, tend, versions};
use super::{Engine, gate, soul, tombstones, trajectories};
use crate::db::queue::Job;
use crate::db::{Lock, UserTx, sql};
use crate::domain::error::Result;
use crate::domain::grounding::owes_words_to;
use crate::domain::ids::{RuleId, SkillId, TrajectoryId, UserId};
use crate::domain::proposal::retract;
use crate::domain::skill::Rule;
use crate::domain::skill_document::SKILL_FILE;

#[derive(Debug, Serialize, utoipa::ToSchema)]
pub struct Forgotten {
    /// It and its copies under other ids, whether whole, cut short or grown.
    pub conversations: usize,
    /// The ids of those copies.
    pub copies: Vec<String>,
    /// The ids of conversations that open like it and then part from it, or may yet. They stay, with the messages that they share.
    pub forks: Vec<String>,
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
    let (copies, forks) = relatives(&mut tx, id).await?;
    let (ids, names): (Vec<TrajectoryId>, Vec<&str>) = copies.iter().map(|(id, name)| (*id, name.as_str())).unzip();
    tombstones::bury_conversations(&mut tx, &ids).await?;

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
        let mut lines = BTreeSet::new();
        versions::rewrite(&mut tx, skill, |files| {
            let before = files[SKILL_FILE].clone();
            rules.iter().try_for_each(|rule| retract(files, rule))?;
            let is_gone = |line: &&str| !files[SKILL_FILE].contains(line) && !line.starts_with(['#', '<']);
            lines.extend(tombstones::lines_of(&before).filter(is_gone).map(str::to_owned));
            Ok(())
        })
        .await?;
        tombstones::bury_lines(&mut tx, &lines).await?;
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
    tombstones::save(engine, user).await.map_err(scrubs::still_on_disk)?;
    for &skill in &affected {
        if tend::tend(engine, user, skill).await.is_err() {
            break;
        }
    }
    let copies = names.iter().filter(|name| **name != conversation_id).map(|name| name.to_string()).collect();
    Ok(Forgotten { conversations: ids.len(), copies, forks, rules: scrubbed.len(), skills_deleted })
}

/// The conversation with its copies, and the ids of its forks.
async fn relatives(tx: &mut UserTx, id: TrajectoryId) -> Result<(Vec<(TrajectoryId, String)>, Vec<String>)> {
    let telling = tombstones::telling(tx, id).await?;
    let find = sqlx::query_as(sql!("forgetting/relatives")).bind(id).bind(telling.asked).bind(telling.answered);
    let found: Vec<(TrajectoryId, String, bool)> = find.fetch_all(&mut **tx).await?;
    let sort = |(id, name, is_copy)| if is_copy { Either::Left((id, name)) } else { Either::Right(name) };
    Ok(found.into_iter().partition_map(sort))
}

/// The cache cannot tell which conversation a vector came from, so all of the user's go.
pub(super) async fn clear_embeddings(tx: &mut UserTx) -> Result<()> {
    sqlx::query("DELETE FROM embedding_cache").execute(&mut **tx).await?;
    Ok(())
}
