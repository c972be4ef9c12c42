//! Embeddings for the rest of the engine: cached, metered, and always from one named space.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;
use pgvector::Vector;
use uuid::Uuid;

use super::Engine;
use super::ledger::{Ledger, Payer};
use crate::db::Lock;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::{UserId, fingerprint};
use crate::domain::text::language::LANGUAGE;
use crate::domain::vector::{Meanings, add, dot, unit};
use crate::models::embedding::Embedder;

const STAGE: &str = "embed";
const TEXTS_AT_ONCE: usize = 512;
/// The similarity that the local model gives to unrelated sentences. The engine's thresholds assume it.
const UNRELATED: f32 = 0.15;

/// A text with its key in the cache.
type Keyed<'a> = (Uuid, &'a String);

pub(super) struct Embeddings {
    embedder: Embedder,
    space: Mutex<Option<Arc<Space>>>,
}

/// A model at one dimension.
pub struct Space {
    pub name: String,
    /// Taken off every vector of a service. Some models call any two texts 0.7 alike.
    offset: Vec<f32>,
}

impl Embeddings {
    pub(super) fn new(embedder: Embedder) -> Self {
        let local = embedder.is_local().then(|| Arc::new(Space { name: embedder.model().into(), offset: Vec::new() }));
        Self { embedder, space: Mutex::new(local) }
    }

    fn known_space(&self) -> std::sync::MutexGuard<'_, Option<Arc<Space>>> {
        self.space.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Engine {
    /// Downloads and loads the local model, so that no job has to.
    pub async fn prepare_embedder(&self) -> Result<()> {
        self.embeddings.embedder.prepare().await
    }

    /// The space of the configured model. A service is asked once, with sentences of our own.
    pub(super) async fn space(&self, user: UserId) -> Result<Arc<Space>> {
        if let Some(space) = self.embeddings.known_space().clone() {
            return Ok(space);
        }
        let unrelated = self.ask_embedder(user, &LANGUAGE.examples.opening[..10], true).await?;
        let mut mean = Vec::new();
        unrelated.iter().for_each(|vector| add(&mut mean, vector, 0.1));
        let usual = ((10.0 * dot(&mean, &mean) - 1.0) / 9.0).clamp(UNRELATED, 0.99);
        let kept = (UNRELATED / (1.0 - UNRELATED) * (1.0 - usual) / usual).sqrt();
        let name = format!("{}/{}", self.embeddings.embedder.model(), mean.len());
        let space = Arc::new(Space { name, offset: mean.iter().map(|value| value * (1.0 - kept)).collect() });
        *self.embeddings.known_space() = Some(space.clone());
        Ok(space)
    }

    /// Embeds texts that are not to be kept, such as requests. What `is_urgent` waits for no limit.
    pub(super) async fn embed(
        &self,
        user: UserId,
        space: &Space,
        texts: &[String],
        is_urgent: bool,
    ) -> Result<Vec<Vec<f32>>> {
        let vectors = self.ask_embedder(user, texts, is_urgent).await?;
        if !space.offset.is_empty() && vectors.iter().any(|vector| vector.len() != space.offset.len()) {
            *self.embeddings.known_space() = None;
            return Err(Error::unavailable("the embedding service changed the dimension of its vectors"));
        }
        let centre = |mut vector| {
            add(&mut vector, &space.offset, -1.0);
            unit(vector)
        };
        Ok(vectors.into_iter().map(centre).collect())
    }

    /// Embeds a user's texts, each once in its life.
    pub(super) async fn meanings(&self, user: UserId, space: &Space, texts: &[String]) -> Result<Meanings> {
        let digest = |text: &String| fingerprint(format!("{}\n{text}", space.name).as_bytes());
        // Sorted, so that two processes that cache the same texts lock them in the same order.
        let wanted: Vec<Keyed> = texts.iter().map(|text| (digest(text), text)).sorted().dedup().collect();
        let mut meanings = Meanings::default();
        for batch in wanted.chunks(TEXTS_AT_ONCE) {
            let missing = self.take_cached(user, batch, &mut meanings).await?;
            if missing.is_empty() {
                continue;
            }
            // Another job may be embedding some of them at this moment.
            let _turn = self.db.turn(user, Lock::Embeddings).await;
            let missing = self.take_cached(user, &missing, &mut meanings).await?;
            if !missing.is_empty() {
                self.embed_and_cache(user, space, &missing, &mut meanings).await?;
            }
        }
        Ok(meanings)
    }

    /// Gives the texts that are not in the cache.
    async fn take_cached<'a>(&self, user: UserId, texts: &[Keyed<'a>], into: &mut Meanings) -> Result<Vec<Keyed<'a>>> {
        let find = sqlx::query_as("SELECT digest, embedding FROM embedding_cache WHERE digest = ANY($1)");
        let find = find.bind(texts.iter().map(|(digest, _)| *digest).collect_vec());
        let found: Vec<(Uuid, Vector)> = find.fetch_all(&mut *self.db.begin(user).await?).await?;
        let (mut found, mut missing) = (HashMap::<_, _>::from_iter(found), Vec::new());
        for &(digest, text) in texts {
            match found.remove(&digest) {
                Some(vector) => drop(into.0.insert(text.clone(), vector.into())),
                None => missing.push((digest, text)),
            }
        }
        Ok(missing)
    }

    async fn embed_and_cache(
        &self,
        user: UserId,
        space: &Space,
        texts: &[Keyed<'_>],
        into: &mut Meanings,
    ) -> Result<()> {
        let (digests, texts): (Vec<Uuid>, Vec<String>) = texts.iter().map(|&(key, text)| (key, text.clone())).unzip();
        let vectors = self.embed(user, space, &texts, false).await?.into_iter().map(Vector::from).collect_vec();
        let mut tx = self.db.begin(user).await?;
        let keep =
            "INSERT INTO embedding_cache (digest, embedding) SELECT * FROM unnest($1, $2) ON CONFLICT DO NOTHING";
        sqlx::query(keep).bind(&digests).bind(&vectors).execute(&mut *tx).await?;
        into.0.extend(texts.into_iter().zip(vectors.into_iter().map(Vec::from)));
        tx.commit().await
    }

    /// Like [`Self::meanings`], but leaves out a few texts on which an otherwise working service fails.
    pub(super) async fn meanings_where_possible(
        &self,
        user: UserId,
        space: &Space,
        texts: &[String],
    ) -> Result<Meanings> {
        let most_failures = texts.len().max(40);
        let (mut meanings, mut parts, mut failures) = (Meanings::default(), vec![texts], 0);
        while let Some(part) = parts.pop() {
            match self.meanings(user, space, part).await {
                Ok(found) => meanings.0.extend(found.0),
                Err(error)
                    if matches!(
                        error.kind,
                        ErrorKind::Refused | ErrorKind::Internal | ErrorKind::Throttled | ErrorKind::Waiting
                    ) || failures == most_failures =>
                {
                    return Err(error);
                }
                Err(_) => {
                    if failures % 20 == 0 {
                        self.embed(user, space, &LANGUAGE.examples.opening[..1], false).await?;
                    }
                    failures += 1;
                    parts.extend(part.chunks(part.len().div_ceil(2)).filter(|_| part.len() > 1));
                }
            }
        }
        Ok(meanings)
    }

    async fn ask_embedder(&self, user: UserId, texts: &[String], is_urgent: bool) -> Result<Vec<Vec<f32>>> {
        self.embeddings
            .embedder
            .embed(texts, &Ledger::new(self, user, Payer::Embeddings { is_urgent }, STAGE, None))
            .await
    }
}
