//! Turns texts into unit vectors, with the local model or an OpenAI-compatible service.

#[cfg(feature = "local-embedder")]
pub mod local;
mod remote;

use std::path::Path;

use self::remote::Remote;
use super::meter::Meter;
use crate::domain::error::{Error, Result};
use crate::domain::progress::SharedProgress;
use crate::domain::settings::Settings;

/// More than the local model's 128 tokens can span, and less than any large service holds.
const MAX_CHARACTERS: usize = 2048;

pub struct Embedder(Backend);

enum Backend {
    #[cfg(feature = "local-embedder")]
    Local(local::Local),
    Remote(Remote),
}

impl Embedder {
    /// Checks the settings. Nothing is downloaded into `cache`, or loaded, until it is needed.
    #[cfg_attr(not(feature = "local-embedder"), expect(unused_variables))]
    pub fn new(settings: &Settings, cache: &Path, progress: SharedProgress) -> Result<Self> {
        match Remote::new(&settings.embedding)? {
            Some(remote) => Ok(Self(Backend::Remote(remote))),
            #[cfg(feature = "local-embedder")]
            None => Ok(Self(Backend::Local(local::Local::new(settings.model_mirror.as_deref(), cache, progress)?))),
            #[cfg(not(feature = "local-embedder"))]
            None => Err(Error::usage("this build has no local embedding model").with_hint(
                "Set SKILLMILL_EMBEDDING_URL and SKILLMILL_EMBEDDING_MODEL, or build with the local-embedder feature.",
            )),
        }
    }

    /// Names the vector space. Vectors made under different names cannot be compared.
    pub fn model(&self) -> &str {
        match &self.0 {
            #[cfg(feature = "local-embedder")]
            Backend::Local(_) => local::MODEL,
            Backend::Remote(remote) => remote.model(),
        }
    }

    pub fn is_local(&self) -> bool {
        !matches!(self.0, Backend::Remote(_))
    }

    /// Downloads and loads the local model now, so that the first `embed` does not have to.
    pub async fn prepare(&self) -> Result<()> {
        match &self.0 {
            #[cfg(feature = "local-embedder")]
            Backend::Local(local) => local.loaded().await.map(drop),
            Backend::Remote(_) => Ok(()),
        }
    }

    /// One finite vector of unit length for each text, in order and all of one dimension.
    ///
    /// Only the opening of a long text counts.
    pub async fn embed(&self, texts: &[String], meter: &dyn Meter) -> Result<Vec<Vec<f32>>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let texts: Vec<String> = texts.iter().map(|text| opening(text, MAX_CHARACTERS)).collect();
        let vectors = match &self.0 {
            #[cfg(feature = "local-embedder")]
            Backend::Local(local) => local.embed(texts).await?,
            Backend::Remote(remote) => remote.embed(&texts, meter).await?,
        };
        if vectors.iter().any(|vector| vector.len() != vectors[0].len()) {
            return Err(Error::invalid("the embedding model gave vectors of different dimensions"));
        }
        vectors.into_iter().map(to_unit_length).collect()
    }
}

/// The first `characters` of a text, with single spaces between its words.
fn opening(text: &str, characters: usize) -> String {
    let mut previous = ' ';
    let mut opening: String = text
        .chars()
        .map(|character| if character.is_whitespace() || character.is_control() { ' ' } else { character })
        .filter(|&character| std::mem::replace(&mut previous, character) != ' ' || character != ' ')
        .take(characters)
        .collect();
    opening.truncate(opening.trim_end().len());
    opening
}

fn to_unit_length(vector: Vec<f32>) -> Result<Vec<f32>> {
    let length = vector.iter().map(|&value| f64::from(value) * f64::from(value)).sum::<f64>().sqrt();
    if !length.is_normal() {
        return Err(Error::invalid("the embedding model gave a vector that is zero or not finite"));
    }
    Ok(vector.into_iter().map(|value| (f64::from(value) / length) as f32).collect())
}
