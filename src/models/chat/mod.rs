//! Asks a chat model for a typed reply, over the OpenAI or the Anthropic API.

mod anthropic;
mod dialect;
mod exchange;
mod openai;
mod reply;
mod schema;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use reqwest::Url;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use self::dialect::Dialect;
use self::exchange::Exchange;
pub use self::schema::schema_text;
use super::meter::{Account, Meter};
use super::service::{self, Credential, Role, Service};
use crate::domain::error::{Error, Result};
use crate::domain::settings::{ModelApi, ModelSettings};

/// The most that one `ask` posts: the question, the retries, the changes of dialect, more room, and a repair.
pub const MAX_CALLS: usize = 1 + service::RETRIES + dialect::CHANGES + 1 + 1;

const ROLE: Role =
    Role { name: "model service", variables: "SKILLMILL_MODEL", max_response_bytes: 8 << 20, requests_per_minute: 600 };
const OLLAMA_CONTEXT_TOKENS: usize = 4096;
pub const ASSUMED_CONTEXT_TOKENS: usize = 32_000;

#[derive(Debug, Clone)]
pub struct Prompt {
    /// The part that is the same in every call. It goes first, so that providers cache it.
    pub system: String,
    pub user: String,
    pub max_reply_tokens: usize,
}

pub struct Chat {
    service: Service,
    api: ModelApi,
    context_tokens: Option<usize>,
    is_ollama: OnceCell<bool>,
    /// Ollama answers one request at a time, and those that wait there would time out.
    ollama_turn: tokio::sync::Mutex<()>,
    dialect: Mutex<Dialect>,
}

impl Chat {
    /// `None` when no model is configured.
    pub fn new(settings: &ModelSettings) -> Result<Option<Self>> {
        let key = settings.key.as_ref();
        let Some((base, model)) = service::configured(ROLE, settings.url.as_deref(), settings.name.as_deref(), key)?
        else {
            return Ok(None);
        };
        if settings.timeout_seconds == 0 || settings.context_tokens == Some(0) {
            return Err(Error::usage("model.timeout_seconds and model.context_tokens must be above zero"));
        }
        let api = settings.api.unwrap_or_else(|| api_of(&base));
        let (url, credential) = match api {
            ModelApi::OpenAi => (openai::url(&base), Credential::Bearer(key)),
            ModelApi::Anthropic => (anthropic::url(&base), Credential::Anthropic(key)),
        };
        Ok(Some(Self {
            service: Service::new(
                ROLE,
                url,
                model,
                credential,
                Duration::from_secs(settings.timeout_seconds),
                settings.limits,
            )?,
            api,
            context_tokens: settings.context_tokens,
            is_ollama: OnceCell::new(),
            ollama_turn: tokio::sync::Mutex::default(),
            dialect: Mutex::default(),
        }))
    }

    pub fn model(&self) -> &str {
        self.service.model()
    }

    pub fn account(&self) -> &Account {
        &self.service.account
    }

    /// How many tokens a prompt and its reply may take together.
    pub async fn context_tokens(&self) -> usize {
        self.known_context_tokens().await.unwrap_or(ASSUMED_CONTEXT_TOKENS)
    }

    /// Gets a `T`, which must be a struct, that passes `check`. Makes at most [`MAX_CALLS`] calls.
    ///
    /// What `check` objects to is told to the model once. It may quote the conversation, so it stays out of errors.
    pub async fn ask<T: DeserializeOwned + JsonSchema>(
        &self,
        prompt: &Prompt,
        meter: &dyn Meter,
        check: impl Fn(&T) -> Result<(), String> + Send + Sync,
    ) -> Result<T> {
        let _turn = if self.is_ollama().await { Some(self.ollama_turn.lock().await) } else { None };
        let schema = schema::strict::<T>();
        let mut exchange = Exchange::new(self, prompt, &schema, meter).await?;

        let text = exchange.answer().await?;
        let objection = match reply::parse(&text, &schema).and_then(|value| check(&value).map(|()| value)) {
            Ok(value) => return Ok(value),
            Err(objection) => objection,
        };
        exchange.object(&text, &objection);

        let value = reply::parse(&exchange.answer().await?, &schema)
            .map_err(|_| unusable("was not the JSON that was asked for"))?;
        check(&value).map_err(|_| unusable("did not pass the checks"))?;
        Ok(value)
    }

    /// Gets a reply in plain text. One that reaches the prompt's limit is given as it is if `may_be_cut`.
    pub async fn say(&self, prompt: &Prompt, meter: &dyn Meter, may_be_cut: bool) -> Result<String> {
        let _turn = if self.is_ollama().await { Some(self.ollama_turn.lock().await) } else { None };
        let mut exchange = Exchange::new(self, prompt, &serde_json::Value::Null, meter).await?;
        exchange.may_be_cut = may_be_cut;
        exchange.answer().await
    }

    async fn known_context_tokens(&self) -> Option<usize> {
        match self.context_tokens {
            None => self.is_ollama().await.then_some(OLLAMA_CONTEXT_TOKENS),
            setting => setting,
        }
    }

    /// Asks the service until it has answered once.
    async fn is_ollama(&self) -> bool {
        // Relative to `/v1/chat/completions`, so that it is found below a proxy's prefix too.
        let probe =
            || async { self.service.probe("../../api/version").await.map(|about| about["version"].is_string()) };
        self.api == ModelApi::OpenAi && self.is_ollama.get_or_try_init(probe).await.is_ok_and(|&is_ollama| is_ollama)
    }

    fn dialect(&self) -> MutexGuard<'_, Dialect> {
        self.dialect.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Other providers offer Anthropic's API below a path of that name.
fn api_of(base: &Url) -> ModelApi {
    let anthropic = base.host_str() == Some("api.anthropic.com")
        || base.path().split('/').any(|segment| matches!(segment, "anthropic" | "messages"));
    if anthropic { ModelApi::Anthropic } else { ModelApi::OpenAi }
}

fn unusable(fault: &str) -> Error {
    Error::invalid(format!("the model's reply {fault}, even after it was told what was wrong"))
        .with_hint("If this happens often, use a stronger model.")
}
