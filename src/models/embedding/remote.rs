//! Gets vectors from an OpenAI-compatible service, and learns how much it takes at once.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{MAX_CHARACTERS, opening};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::pattern::pattern;
use crate::domain::settings::EmbeddingSettings;
use crate::models::meter::{Meter, Usage, estimate_tokens};
use crate::models::service::{self, Credential, Reason, Rejection, Retries, Role, Service};

const ROLE: Role = Role {
    name: "embedding service",
    variables: "SKILLMILL_EMBEDDING",
    max_response_bytes: 32 << 20,
    requests_per_minute: 3000,
};
const TIMEOUT: Duration = Duration::from_secs(120);
/// OpenAI takes 2,048 inputs but only 300,000 tokens, which this many full-length texts stay under.
const MAX_BATCH: usize = 128;
const MIN_CHARACTERS: usize = 128;
/// Services refuse an empty input.
const BLANK: &str = ".";

pub struct Remote {
    service: Service,
    batch: AtomicUsize,
    characters: AtomicUsize,
}

#[derive(Deserialize)]
struct Item {
    /// Services that leave out default values send no index for the first item.
    #[serde(default)]
    index: Option<usize>,
    embedding: Vec<f32>,
}

impl Remote {
    pub fn new(settings: &EmbeddingSettings) -> Result<Option<Self>> {
        let EmbeddingSettings { url, model, key, limits } = settings;
        let Some((base, model)) = service::configured(ROLE, url.as_deref(), model.as_deref(), key.as_ref())? else {
            return Ok(None);
        };
        let url = service::below(&base, "/embeddings");
        let service = Service::new(ROLE, url, model, Credential::Bearer(key.as_ref()), TIMEOUT, *limits)?;
        Ok(Some(Self { service, batch: MAX_BATCH.into(), characters: MAX_CHARACTERS.into() }))
    }

    pub fn model(&self) -> &str {
        self.service.model()
    }

    pub async fn embed(&self, texts: &[String], meter: &dyn Meter) -> Result<Vec<Vec<f32>>> {
        let (mut batch, mut characters) = (self.batch.load(Relaxed), self.characters.load(Relaxed));
        let mut vectors = Vec::with_capacity(texts.len());
        while vectors.len() < texts.len() {
            let inputs: Vec<String> =
                texts[vectors.len()..].iter().take(batch).map(|text| input(text, characters)).collect();
            match self.request(&inputs, meter).await {
                Ok(answer) => {
                    vectors.extend(in_order(&answer, inputs.len())?);
                    // A limit is kept only once it has worked, since a rejection may have had another cause.
                    self.batch.fetch_min(batch, Relaxed);
                    self.characters.fetch_min(characters, Relaxed);
                }
                Err(rejection) if rejection.reason == Reason::Request && inputs.len() > 1 => {
                    batch = smaller_batch(&rejection, inputs.len());
                }
                Err(rejection) if rejection.error.kind == ErrorKind::TooLarge && characters > MIN_CHARACTERS => {
                    characters /= 2;
                }
                Err(rejection) => return Err(rejection.error),
            }
        }
        Ok(vectors)
    }

    async fn request(&self, inputs: &[String], meter: &dyn Meter) -> Result<Value, Rejection> {
        let body = json!({ "model": self.model(), "input": inputs });
        let most =
            Usage { prompt_tokens: inputs.iter().map(|text| estimate_tokens(text) as i64).sum(), ..Usage::default() };
        let count = |answer: &Value| Usage {
            prompt_tokens: service::reported(&answer["usage"]["prompt_tokens"])
                .or(service::reported(&answer["usage"]["total_tokens"]))
                .unwrap_or(most.prompt_tokens),
            ..Usage::default()
        };
        self.service.post(&body, &mut Retries::default(), meter, most, count).await
    }
}

fn input(text: &str, characters: usize) -> String {
    if text.is_empty() { BLANK.to_owned() } else { opening(text, characters) }
}

/// The limit that the service named, or else half of what it refused.
fn smaller_batch(rejection: &Rejection, refused: usize) -> usize {
    let limit = pattern!(r"(?:larger than|more than|at most|maximum)[a-z :]{0,24}([0-9]+)");
    let named = limit.captures(&rejection.words).and_then(|found| found[1].parse().ok());
    named.filter(|limit| (1..refused).contains(limit)).unwrap_or(refused / 2)
}

fn in_order(answer: &Value, expected: usize) -> Result<Vec<Vec<f32>>> {
    let items = Vec::<Item>::deserialize(&answer["data"])
        .map_err(|_| Error::invalid("the embedding service's answer holds no list of vectors"))?;
    if items.len() != expected {
        return Err(Error::invalid(format!("the embedding service gave {} vectors for {expected} texts", items.len())));
    }
    let mut slots = vec![None; expected];
    for (position, item) in items.into_iter().enumerate() {
        if let Some(slot) = slots.get_mut(item.index.unwrap_or(position)) {
            *slot = Some(item.embedding);
        }
    }
    let vectors: Option<_> = slots.into_iter().collect();
    vectors.ok_or_else(|| Error::invalid("the embedding service numbered its vectors wrongly"))
}
