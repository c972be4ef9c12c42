//! What `config.yaml` and the environment can set.

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// An existing PostgreSQL server. Without one, a private server runs under the home folder.
    pub database_url: Option<Secret>,
    pub model: ModelSettings,
    pub embedding: EmbeddingSettings,
    /// A mirror of conda-forge, where the private server's packages come from.
    pub conda_mirror: Option<String>,
    /// A mirror of huggingface.co, where the local embedding model comes from.
    pub model_mirror: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// A base URL such as `…/v1`. Without one, the local analyst does the work.
    pub url: Option<String>,
    pub name: Option<String>,
    pub key: Option<Secret>,
    /// Left out, it follows from the URL.
    pub api: Option<ModelApi>,
    /// How many tokens the model holds, prompt and reply together. Left out, it follows from the service.
    pub context_tokens: Option<usize>,
    pub timeout_seconds: u64,
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self { url: None, name: None, key: None, api: None, context_tokens: None, timeout_seconds: 300 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ModelApi {
    OpenAi,
    Anthropic,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EmbeddingSettings {
    /// An OpenAI-compatible base URL. Without one, the local model does the work.
    pub url: Option<String>,
    pub model: Option<String>,
    pub key: Option<Secret>,
}

/// Text that `Debug` does not show.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct Secret(pub String);

impl std::fmt::Debug for Secret {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Secret(..)")
    }
}
