//! What `config.yaml` and the environment can set.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use chrono_tz::Tz;
use serde::Deserialize;

use super::conversation::Conversation;
use super::gate::thresholds::Thresholds;
use super::origin::Place;

/// The path below which a server has its routes.
pub const PREFIX: &str = "/app/evolution";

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
    /// The services for which users may give a key of their own, by the name that they choose them by.
    pub providers: BTreeMap<String, ModelSettings>,
    /// Whether `model` also works for users whose own key is missing or turned down. It matters only with providers.
    pub operator_pays: bool,
    /// Encrypts users' keys. Several may be given, newest first, with commas between them.
    pub secret_key: Option<Secret>,
    pub server: ServerSettings,
    pub cockpit: CockpitSettings,
    pub remote: RemoteSettings,
    pub exclude: Exclusions,
    pub night: NightSettings,
    pub budgets: Budgets,
    pub soul: super::soul::settings::SoulSettings,
    pub gate: Thresholds,
    /// By the name of the model.
    pub prices: BTreeMap<String, Price>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CockpitSettings {
    /// Where browsers reach the server, such as `https://skills.example.com`. Sign-in links start with it.
    pub public_url: Option<String>,
    pub max_upload_bytes: u64,
}

impl Default for CockpitSettings {
    fn default() -> Self {
        Self { public_url: None, max_upload_bytes: 512 << 20 }
    }
}

/// A `serve` elsewhere, which takes the place of a database here.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RemoteSettings {
    pub url: Option<String>,
    pub token: Option<Secret>,
}

/// What is never read from files, and so never stored or sent.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exclusions {
    /// By name, or by the path of their folder. The folders below count too.
    pub projects: Vec<String>,
    pub conversations: Vec<String>,
}

impl Exclusions {
    pub fn cover(&self, conversation: &Conversation) -> bool {
        let name = |project: &str| {
            project.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase()
        };
        // The id of a subagent's log continues that of its parent.
        let is_part_of =
            |id: &String| conversation.id.strip_prefix(id).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let holds_it = |project: &String| {
            conversation.project.as_ref().is_some_and(|own| name(project) == name(own))
                || conversation.origin.place.as_ref().is_some_and(|place| place.is_within(project))
        };
        // A hash cannot show that its folder lies below an excluded one.
        let is_unplaced = conversation.project.is_none() && matches!(conversation.origin.place, Some(Place::Hash(_)));
        self.projects.iter().any(|project| is_unplaced || holds_it(project))
            || self.conversations.iter().any(is_part_of)
    }
}

/// What is left out is as `jobs/night.yaml` has it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NightSettings {
    pub schedule: Option<String>,
    pub time_zone: Option<Tz>,
    pub window_hours: Option<f64>,
    /// Whether workers learn only while the window is open.
    pub hold: bool,
}

/// Chat tokens, of prompts and replies, in a day of UTC.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budgets {
    pub user_tokens_per_day: u64,
    /// For the operator's key.
    pub tokens_per_day: u64,
}

impl Default for Budgets {
    fn default() -> Self {
        Self { user_tokens_per_day: 5_000_000, tokens_per_day: 50_000_000 }
    }
}

/// For a million tokens, in any one currency.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    pub prompt: f64,
    /// Left out, cached tokens cost as much as others.
    pub cached: Option<f64>,
    #[serde(default)]
    pub completion: f64,
}

/// For one key at one service. What is left out has a default that depends on whose key it is.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub requests_per_minute: Option<NonZeroU32>,
    pub tokens_per_minute: Option<NonZeroU32>,
    pub concurrency: Option<NonZeroU32>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    pub max_body_bytes: usize,
    /// For each end user, in each process.
    pub requests_per_minute: NonZeroU32,
    /// A conversation that has not ended is learned once it has been quiet for this long.
    pub quiet_seconds: u32,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            max_body_bytes: 16 << 20,
            requests_per_minute: const { NonZeroU32::new(600).unwrap() },
            quiet_seconds: 600,
        }
    }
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
    pub limits: Limits,
}

impl Default for ModelSettings {
    fn default() -> Self {
        Self {
            url: None,
            name: None,
            key: None,
            api: None,
            context_tokens: None,
            timeout_seconds: 300,
            limits: Limits::default(),
        }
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
    pub limits: Limits,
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
