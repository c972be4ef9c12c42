//! Runs a small multilingual model in this process.

#[cfg(all(optimised_encoder, not(test)))]
extern crate encoder;
#[cfg(any(not(optimised_encoder), test))]
mod encoder;
mod tokenizer;
mod weights;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::{StreamExt, stream};
use itertools::Itertools;
use rayon::{ThreadPool, ThreadPoolBuilder};
use reqwest::Url;
use tokio::sync::{OnceCell, oneshot};
use tokio::task::spawn_blocking;

use self::encoder::{Encoder, MAX_TOKENS};
use self::tokenizer::Tokenizer;
use self::weights::{Weights, WordTable};
use crate::domain::error::{Context, Error, Result};
use crate::domain::progress::SharedProgress;
use crate::models::download::PinnedFile;
use crate::models::service;

pub const MODEL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
const HUB: &str = "https://huggingface.co";
const VOCABULARY: PinnedFile = PinnedFile {
    name: "tokenizer.json",
    bytes: 9_081_518,
    sha256: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
};
const WEIGHTS: PinnedFile = PinnedFile {
    name: "model.safetensors",
    bytes: 470_641_600,
    sha256: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
};

/// Each batch reads all the weights once, so small batches waste time. Large ones keep other callers waiting.
const BATCH_TOKENS: std::ops::RangeInclusive<usize> = 48..=384;

pub struct Local {
    source: Url,
    folder: PathBuf,
    progress: SharedProgress,
    loaded: OnceCell<Loaded>,
}

pub struct Loaded {
    tokenizer: Arc<Tokenizer>,
    encoder: Arc<Model>,
    /// One thread for each core, shared by everyone who embeds.
    workers: ThreadPool,
}

struct Model {
    words: WordTable,
    encoder: Encoder,
}

impl Model {
    fn load(path: &Path) -> std::io::Result<Self> {
        let weights = Weights::open(path)?;
        Ok(Self { encoder: Encoder::load(&|name| weights.tensor(name))?, words: weights.into_word_table()? })
    }

    fn encode(&self, texts: &[Vec<u32>]) -> std::io::Result<Vec<Vec<f32>>> {
        Ok(self.encoder.encode(texts, self.words.rows(texts.iter().flatten().copied())?))
    }
}

/// Texts as tokens, each with its places in the caller's list.
#[derive(Default)]
struct Batch {
    places: Vec<Vec<usize>>,
    texts: Vec<Vec<u32>>,
}

impl Local {
    pub fn new(mirror: Option<&str>, cache: &Path, progress: SharedProgress) -> Result<Self> {
        let hub = service::parse_url(mirror.unwrap_or(HUB), "model_mirror")?;
        let source = service::below(&hub, &format!("/{MODEL}/resolve/main"));
        Ok(Self { source, folder: cache.join("models").join(MODEL), progress, loaded: OnceCell::new() })
    }

    pub async fn loaded(&self) -> Result<&Loaded> {
        self.loaded.get_or_try_init(|| self.load()).await
    }

    async fn load(&self) -> Result<Loaded> {
        let vocabulary = VOCABULARY.fetch(&self.source, &self.folder, &*self.progress).await?;
        let weights = WEIGHTS.fetch(&self.source, &self.folder, &*self.progress).await?;
        let (tokenizer, encoder) = tokio::try_join!(
            spawn_blocking(move || Tokenizer::load(&vocabulary)),
            spawn_blocking(move || Model::load(&weights).context("reading the embedding model")),
        )
        .context("loading the embedding model")?;
        let damaged = |error: Error| error.with_hint(format!("Delete {} to download it again.", self.folder.display()));
        // A caller learns of a panic from its closed channel.
        let workers = ThreadPoolBuilder::new().thread_name(|_| "embedder".into()).panic_handler(drop);
        Ok(Loaded {
            tokenizer: Arc::new(tokenizer.map_err(damaged)?),
            encoder: Arc::new(encoder.map_err(damaged)?),
            workers: workers.build().context("starting the embedding threads")?,
        })
    }

    pub async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        let Loaded { tokenizer, encoder, workers } = self.loaded().await?;
        let mut vectors = vec![Vec::new(); texts.len()];
        let tokenizer = Arc::clone(tokenizer);
        let tokenize = move || texts.iter().map(|text| tokenizer.encode(text, MAX_TOKENS)).collect();
        let texts = spawn_blocking(tokenize).await.context("splitting texts into tokens")?;

        // A caller queues hardly more than the workers can take, so a short call never waits out a long one.
        let mut encoded = stream::iter(batches(texts, workers.current_num_threads()))
            .map(|Batch { places, texts }| {
                let (encoder, (answer, answered)) = (Arc::clone(encoder), oneshot::channel());
                workers.spawn_fifo(move || drop(answer.send((places, encoder.encode(&texts)))));
                answered
            })
            .buffer_unordered(workers.current_num_threads() + 1);
        while let Some(outcome) = encoded.next().await {
            let (places, batch) = outcome.map_err(|_| Error::internal("the embedding model crashed"))?;
            for (places, vector) in places.into_iter().zip(batch.context("running the embedding model")?) {
                places.into_iter().for_each(|place| vectors[place] = vector.clone());
            }
        }
        Ok(vectors)
    }
}

/// Sorts the distinct texts by length and deals them into batches of even size, the same number for each worker.
fn batches(texts: Vec<Vec<u32>>, workers: usize) -> Vec<Batch> {
    let places = texts.into_iter().zip(0..).into_group_map();
    let total: usize = places.keys().map(Vec::len).sum();
    let count = total.div_ceil(*BATCH_TOKENS.end()).next_multiple_of(workers);
    let share = total.div_ceil(count).max(*BATCH_TOKENS.start());

    let (mut batches, mut dealt) = (Vec::<Batch>::new(), 0);
    for (tokens, places) in places.into_iter().sorted_by_key(|(tokens, _)| tokens.len()) {
        if dealt >= batches.len() * share {
            batches.push(Batch::default());
        }
        dealt += tokens.len();
        let batch = batches.last_mut().expect("the first text starts a batch");
        batch.places.push(places);
        batch.texts.push(tokens);
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_distinct_text_is_dealt_once_and_every_worker_gets_a_batch() {
        let dealt = batches(vec![vec![1; 60], vec![2; 70], vec![1; 60], vec![3; 10]], 2);
        let places = dealt.into_iter().map(|batch| batch.places).collect_vec();
        assert_eq!(places, [vec![vec![3], vec![0, 2]], vec![vec![1]]]);
    }
}
