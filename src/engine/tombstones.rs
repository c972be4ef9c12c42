//! The hashes that keep forgotten conversations and lines from being stored again.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use uuid::Uuid;

use super::{Engine, disk, trajectories};
use crate::db::{Lock, UserTx, sql};
use crate::domain::conversation::Role;
use crate::domain::error::{Context, Error, Result};
use crate::domain::ids::{TrajectoryId, UserId};
use crate::domain::origin::is_spoken;
use crate::domain::pattern::pattern;
use crate::domain::text::head;
use crate::domain::text::words::terms;

/// A conversation in which the user said fewer words than this is a greeting, which others may share by chance.
const TELLING_WORDS: usize = 3;
/// In a user's folder, so that skills that are restored from it do not learn the forgotten again.
const FILE: &str = "forgotten";

/// The positions from which a conversation is like no other.
pub(super) struct Telling {
    /// Where the user has said enough.
    pub asked: Option<i32>,
    /// Where that was answered. Before it, another conversation may only have begun with the same request.
    pub answered: Option<i32>,
}

pub(super) async fn telling(tx: &mut UserTx, id: TrajectoryId) -> Result<Telling> {
    let (messages, mut words) = (trajectories::messages_in(tx, id, 0..20).await?, 0);
    let asked = messages.iter().position(|message| {
        words += if message.is_user_turn() { terms(head(&message.text, 1000)).len() } else { 0 };
        words >= TELLING_WORDS
    });
    let answers = |position: &usize| match messages[*position].role {
        Role::Assistant => is_spoken(&messages[*position]),
        role => role == Role::Tool,
    };
    let answered = asked.and_then(|asked| (asked..messages.len()).find(answers));
    Ok(Telling { asked: asked.map(|position| position as i32), answered: answered.map(|position| position as i32) })
}

/// Keeps these conversations from being stored again, under their ids or others.
pub(super) async fn bury_conversations(tx: &mut UserTx, ids: &[TrajectoryId]) -> Result<()> {
    let mut positions = Vec::new();
    for &id in ids {
        positions.push(telling(tx, id).await.map(|telling| (telling.asked, telling.answered))?);
    }
    let (asked, answered): (Vec<_>, Vec<_>) = positions.into_iter().unzip();
    sqlx::query(sql!("forgetting/bury")).bind(ids).bind(asked).bind(answered).execute(&mut **tx).await?;
    Ok(())
}

pub(super) async fn bury_all(tx: &mut UserTx) -> Result<()> {
    let all = sqlx::query_scalar("SELECT id FROM evolution_trajectories").fetch_all(&mut **tx).await?;
    bury_conversations(tx, &all).await
}

/// Whether a conversation was forgotten, under this id or another, or is a forgotten one that has grown or was cut short.
pub(super) async fn is_forgotten(tx: &mut UserTx, conversation_id: &str, chain: &[Uuid]) -> Result<bool> {
    let whole = chain.last().map(|last| format!("opening:{last}"));
    let identities = chain.iter().map(Uuid::to_string).chain(whole).chain([conversation_id.to_owned()]).collect_vec();
    Ok(sqlx::query_scalar(sql!("forgetting/is_forgotten")).bind(identities).fetch_one(&mut **tx).await?)
}

/// Without the marks of a list, whose numbers change.
pub(super) fn lines_of(text: &str) -> impl Iterator<Item = &str> {
    let mark = pattern!(r"^\s*(?:[-*]\s|\d+\.\s)?");
    text.lines().map(|line| line[mark.find(line).map_or(0, |mark| mark.end())..].trim()).filter(|line| !line.is_empty())
}

pub(super) async fn bury_lines(tx: &mut UserTx, lines: &BTreeSet<String>) -> Result<()> {
    let bury = "INSERT INTO tombstones (digest) SELECT operations.tombstone(external_id, 'line:' || unnest($1::text[])) \
        FROM user_evolution_config ON CONFLICT DO NOTHING";
    sqlx::query(bury).bind(lines.iter().collect_vec()).execute(&mut **tx).await?;
    Ok(())
}

/// The lines that `edited` adds to `served`, and that were forgotten.
pub(super) async fn revived_lines(tx: &mut UserTx, served: &str, edited: &str) -> Result<Vec<String>> {
    let (served, edited) = (BTreeSet::from_iter(lines_of(served)), BTreeSet::from_iter(lines_of(edited)));
    let new = edited.difference(&served).collect_vec();
    Ok(sqlx::query_scalar(sql!("forgetting/buried_lines")).bind(new).fetch_all(&mut **tx).await?)
}

/// Writes them beside the user's repositories, if there are any of either.
pub(super) async fn save(engine: &Engine, user: UserId) -> Result<()> {
    let (mut tx, folder) = (engine.db.begin_locked(user, Lock::Repositories).await?, engine.user_folder(user));
    let digests: Vec<Uuid> = sqlx::query_scalar("SELECT digest FROM tombstones ORDER BY 1").fetch_all(&mut *tx).await?;
    if digests.is_empty() || !folder.exists() {
        return Ok(());
    }
    disk::write_output(&folder.join(FILE), digests.iter().join("\n").as_bytes()).map_err(Error::unavailable)
}

/// Takes in those that [`save`] wrote to `folder`.
pub(super) async fn recover(tx: &mut UserTx, folder: &Path) -> Result<()> {
    let path = folder.join(FILE);
    if path.exists() {
        let reading = format!("reading {}", path.display());
        let digests: Result<Vec<Uuid>, _> =
            std::fs::read_to_string(&path).context(&reading)?.lines().map(Uuid::parse_str).collect();
        let add = sqlx::query("INSERT INTO tombstones (digest) SELECT unnest($1::uuid[]) ON CONFLICT DO NOTHING");
        add.bind(digests.context(&reading)?).execute(&mut **tx).await?;
    }
    Ok(())
}
