//! Runs a small multilingual model in this process.

mod encoder;
mod tokenizer;
mod workers;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::{StreamExt, stream};
use reqwest::Url;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

use self::encoder::Encoder;
use self::tokenizer::Tokenizer;
use self::workers::Workers;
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

/// The length that the model was trained on, with the two markers around a text.
const MAX_TOKENS: usize = 128;
/// Each batch reads all the weights once, so small batches waste time. Large ones keep other callers waiting.
const BATCH_TOKENS: std::ops::RangeInclusive<usize> = 64..=512;

pub struct Local {
    source: Url,
    folder: PathBuf,
    progress: SharedProgress,
    loaded: OnceCell<Loaded>,
}

pub struct Loaded {
    tokenizer: Arc<Tokenizer>,
    encoder: Arc<Encoder>,
    workers: Workers,
}

/// Texts as tokens, each with its place in the caller's list.
#[derive(Default)]
struct Batch {
    places: Vec<usize>,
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
            spawn_blocking(move || Encoder::load(&weights).context("reading the embedding model")),
        )
        .context("loading the embedding model")?;
        let damaged = |error: Error| error.with_hint(format!("Delete {} to download it again.", self.folder.display()));
        Ok(Loaded {
            tokenizer: Arc::new(tokenizer.map_err(damaged)?),
            encoder: Arc::new(encoder.map_err(damaged)?),
            workers: Workers::start()?,
        })
    }

    pub async fn embed(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        let Loaded { tokenizer, encoder, workers } = self.loaded().await?;
        let mut vectors = vec![Vec::new(); texts.len()];
        let tokenizer = Arc::clone(tokenizer);
        let tokenize = move || texts.iter().map(|text| tokenizer.encode(text, MAX_TOKENS)).collect();
        let texts = spawn_blocking(tokenize).await.context("splitting texts into tokens")?;

        // A caller queues no more than the workers can take, so a short call never waits out a long one.
        let mut encoded = stream::iter(batches(texts, workers.count()))
            .map(|Batch { places, texts }| {
                let encoder = Arc::clone(encoder);
                workers.run(move || (places, encoder.encode(&texts)))
            })
            .buffer_unordered(workers.count());
        while let Some(outcome) = encoded.next().await {
            let (places, batch) = outcome?;
            for (place, vector) in places.into_iter().zip(batch.context("running the embedding model")?) {
                vectors[place] = vector;
            }
        }
        Ok(vectors)
    }
}

/// Sorts texts by length and deals them into batches of even size, the same number for each worker.
fn batches(texts: Vec<Vec<u32>>, workers: usize) -> Vec<Batch> {
    let total: usize = texts.iter().map(Vec::len).sum();
    let count = total.div_ceil(*BATCH_TOKENS.end()).next_multiple_of(workers);
    let share = total.div_ceil(count).max(*BATCH_TOKENS.start());

    let mut texts: Vec<_> = texts.into_iter().enumerate().collect();
    texts.sort_by_key(|(_, tokens)| tokens.len());
    let (mut batches, mut dealt) = (Vec::<Batch>::new(), 0);
    for (place, tokens) in texts {
        if dealt >= batches.len() * share {
            batches.push(Batch::default());
        }
        dealt += tokens.len();
        let batch = batches.last_mut().expect("the first text starts a batch");
        batch.places.push(place);
        batch.texts.push(tokens);
    }
    batches
}
