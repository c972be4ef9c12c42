//! Learns what a user's task openings look like, and remembers it for a while.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use itertools::Itertools;
use sqlx::types::Json;
use tokio::sync::OnceCell;
use tokio::task::block_in_place;

use crate::db::sql;
use crate::domain::conversation::Message;
use crate::domain::error::Result;
use crate::domain::ids::UserId;
use crate::domain::local::boundaries::Openings;
use crate::domain::local::exchange::{Exchange, exchanges};
use crate::domain::local::read::reference_texts;
use crate::domain::progress::Unit;
use crate::domain::vector::Meanings;
use crate::engine::Engine;
use crate::engine::embedding::Space;

const SAMPLE_CONVERSATIONS: i64 = 300;
const SAMPLE_EXCHANGES: usize = 2500;
const USERS_REMEMBERED: usize = 32;
const REMEMBERED_FOR: Duration = Duration::from_secs(3600);

pub(super) struct Learned {
    pub openings: Openings,
    pub reference: Meanings,
}

/// Any process can work an entry out again from the database.
#[derive(Default)]
pub struct OpeningsCache(Mutex<VecDeque<Entry>>);

struct Entry {
    key: (UserId, String, i32),
    since: Instant,
    learned: Arc<OnceCell<Arc<Learned>>>,
}

/// Does beforehand, with progress, what the first job would otherwise do in silence.
pub async fn prepare(engine: &Engine, user: UserId) -> Result<()> {
    engine.prepare_embedder().await?;
    let space = crate::engine::learn::index::reembed(engine, user).await?;
    let waiting =
        sqlx::query_scalar("SELECT EXISTS (SELECT FROM evolution_trajectories WHERE changed_from IS NOT NULL)");
    if engine.model_for(user).await?.is_none() && waiting.fetch_one(&mut *engine.db.begin(user).await?).await? {
        learned(engine, user, &space).await?;
    }
    Ok(())
}

pub(super) async fn learned(engine: &Engine, user: UserId, space: &Space) -> Result<Arc<Learned>> {
    let count = sqlx::query_scalar("SELECT count(*) FROM (SELECT FROM evolution_trajectories LIMIT $1) sample");
    let count: i64 = count.bind(SAMPLE_CONVERSATIONS).fetch_one(&mut *engine.db.begin(user).await?).await?;
    // It is learned again each time the user has a quarter more conversations.
    let key = (user, space.name.clone(), (count as f64).log(1.25) as i32);
    let cell = {
        let mut entries = engine.openings.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|entry| entry.since.elapsed() < REMEMBERED_FOR && (entry.key.0 != user || entry.key == key));
        entries.iter().find(|entry| entry.key == key).map(|entry| entry.learned.clone()).unwrap_or_else(|| {
            entries.truncate(USERS_REMEMBERED - 1);
            entries.push_front(Entry { key, since: Instant::now(), learned: Arc::default() });
            entries[0].learned.clone()
        })
    };
    cell.get_or_try_init(|| learn(engine, user, space)).await.cloned()
}

async fn learn(engine: &Engine, user: UserId, space: &Space) -> Result<Arc<Learned>> {
    let sample = sqlx::query_scalar(sql!("trajectories/openings")).bind(SAMPLE_CONVERSATIONS);
    let sample: Vec<Json<Vec<Message>>> = sample.fetch_all(&mut *engine.db.begin(user).await?).await?;
    let mut taken = 0;
    let has_room = |exchanges: &Vec<Exchange>| {
        taken += exchanges.len();
        taken <= SAMPLE_EXCHANGES
    };
    let sample =
        block_in_place(|| sample.iter().map(|messages| exchanges(messages, 0)).take_while(has_room).collect_vec());
    let texts = sample.iter().flatten().flat_map(Exchange::texts).unique().cloned().collect_vec();
    let reference = engine.meanings(user, space, &reference_texts().cloned().collect_vec()).await?;
    let mut meanings = Meanings(reference.0.clone());
    for (index, batch) in texts.chunks(256).enumerate() {
        engine.progress.update(
            "Studying how your tasks begin",
            index as u64 * 256,
            Some(texts.len() as u64),
            Unit::Items,
        );
        meanings.0.extend(engine.meanings_where_possible(user, space, batch).await?.0);
    }
    Ok(Arc::new(Learned { openings: block_in_place(|| Openings::learn(&sample, &meanings)), reference }))
}
