//! Posts JSON to a model service: metered, limited in size, and retried a little.

mod rejection;

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, ClientBuilder, Response, Url, redirect};
use serde_json::Value;

pub use self::rejection::{Reason, Rejection};
use super::meter::{Account, Meter, Usage};
use crate::domain::error::{Context, Error, ErrorKind, Result, with_causes};
use crate::domain::ids::fingerprint;
use crate::domain::settings::{Limits, Secret};

pub const RETRIES: usize = PAUSES.len();
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// A longer wait belongs in the job queue, where it holds no worker.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
const TOKENS_PER_MINUTE: u32 = 1_000_000;
const CONCURRENCY: u32 = 32;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

/// What differs between a chat service and an embedding service.
#[derive(Clone, Copy)]
pub struct Role {
    /// Its name in messages.
    pub name: &'static str,
    /// The start of its environment variables, for hints.
    pub variables: &'static str,
    pub max_response_bytes: usize,
    /// The default limit.
    pub requests_per_minute: u32,
}

pub enum Credential<'a> {
    Bearer(Option<&'a Secret>),
    Anthropic(Option<&'a Secret>),
}

/// The retries spent so far. Calls that share one share the allowance.
#[derive(Default)]
pub struct Retries(usize);

pub struct Service {
    role: Role,
    client: Client,
    url: Url,
    pub account: Account,
    key: Option<String>,
}

impl Service {
    pub fn new(
        role: Role,
        url: Url,
        model: &str,
        credential: Credential,
        timeout: Duration,
        limits: Limits,
    ) -> Result<Self> {
        let mut headers = HeaderMap::new();
        let (header, prefix, key) = match credential {
            Credential::Bearer(key) => (AUTHORIZATION, "Bearer ", key),
            Credential::Anthropic(key) => {
                headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
                (HeaderName::from_static("x-api-key"), "", key)
            }
        };
        let key = key.map(|key| key.0.trim().to_owned()).filter(|key| !key.is_empty());
        if let Some(key) = &key {
            let mut value = HeaderValue::try_from(format!("{prefix}{key}")).map_err(|_| {
                Error::usage(format!("the key for the {} holds a control character", role.name))
                    .with_hint(format!("Check {}_KEY.", role.variables))
            })?;
            value.set_sensitive(true);
            headers.insert(header, value);
        }
        // A redirect would carry the key and the conversation to an address that the user never named.
        let client = client_builder().redirect(redirect::Policy::none()).default_headers(headers).timeout(timeout);
        let account = Account {
            id: fingerprint(format!("{url} {model} {key:?}").as_bytes()),
            model: model.to_owned(),
            requests_per_minute: limits.requests_per_minute.map_or(role.requests_per_minute, u32::from),
            tokens_per_minute: limits.tokens_per_minute.map_or(TOKENS_PER_MINUTE, u32::from),
            concurrency: limits.concurrency.map_or(CONCURRENCY, u32::from),
        };
        Ok(Self { role, client: client.build().context("making an HTTP client")?, url, account, key })
    }

    pub fn model(&self) -> &str {
        &self.account.model
    }

    /// Posts `body` until it is answered or `retries` runs out. `count` reads the tokens from an answer.
    pub async fn post(
        &self,
        body: &Value,
        retries: &mut Retries,
        meter: &dyn Meter,
        most: Usage,
        count: impl Fn(&Value) -> Usage + Sync,
    ) -> Result<Value, Rejection> {
        loop {
            let mut outcome = None;
            let call = async {
                let outcome = outcome.insert(self.post_once(body).await);
                outcome.as_ref().map(&count).map_err(|rejection| rejection.error.clone())
            };
            meter.measure(&self.account, most, Box::pin(call)).await?;
            let outcome = outcome.expect("the meter ran the call");

            let Err(Rejection { error, .. }) = &outcome else { return outcome };
            let worth_waiting = matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Throttled)
                && error.retry_after <= Some(LONGEST_PAUSE);
            let Some(&pause) = PAUSES.get(retries.0).filter(|_| worth_waiting) else { return outcome };
            retries.0 += 1;
            tokio::time::sleep(error.retry_after.unwrap_or(pause)).await;
        }
    }

    /// The JSON at an address relative to the one posted to, or null where there is none.
    pub async fn probe(&self, relative: &str) -> Result<Value> {
        let url = self.url.join(relative).context("forming an address")?;
        let response = self.client.get(url).timeout(PROBE_TIMEOUT).send().await;
        let mut response = response.map_err(|error| self.unreachable(error))?;
        if response.status().is_server_error() {
            return Err(Error::unavailable(format!("the {} answered {}", self.role.name, response.status())));
        }
        Ok(serde_json::from_slice(&self.read(&mut response).await?).unwrap_or_default())
    }

    async fn post_once(&self, body: &Value) -> Result<Value, Rejection> {
        let response = self.client.post(self.url.clone()).json(body).send().await;
        let mut response = response.map_err(|error| self.unreachable(error))?;
        let bytes = self.read(&mut response).await?;
        match serde_json::from_slice::<Value>(&bytes) {
            Ok(answer) if response.status().is_success() && answer["error"].is_null() => Ok(answer),
            Ok(answer) => Err(Rejection::new(self, &response, &answer)),
            Err(_) => Err(Rejection::new(self, &response, &String::from_utf8_lossy(&bytes).into())),
        }
    }

    async fn read(&self, response: &mut Response) -> Result<Vec<u8>> {
        let Role { name, max_response_bytes, .. } = self.role;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.unreachable(error))? {
            if bytes.len() + chunk.len() > max_response_bytes {
                return Err(Error::invalid(format!("the {name} sent more than {} MiB", max_response_bytes >> 20)));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    fn unreachable(&self, error: reqwest::Error) -> Error {
        // Only the origin is shown, as some gateways take a key in the path or the query.
        let origin = self.url.origin().ascii_serialization();
        let cause = with_causes(&error.without_url());
        Error::unavailable(format!("no answer from the {} at {origin}: {cause}", self.role.name))
            .with_hint(format!("Check that it is running, and that {}_URL is right.", self.role.variables))
    }
}

pub fn client_builder() -> ClientBuilder {
    // This fails only when a provider is installed already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds without cmake")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().user_agent(concat!("skillmill/", env!("CARGO_PKG_VERSION"))).connect_timeout(CONNECT_TIMEOUT)
}

/// The base URL and the model's name, or `None` when nothing is set. A blank setting counts as not set.
pub fn configured<'a>(
    role: Role,
    url: Option<&str>,
    model: Option<&'a str>,
    key: Option<&Secret>,
) -> Result<Option<(Url, &'a str)>> {
    fn filled(setting: Option<&str>) -> Option<&str> {
        setting.map(str::trim).filter(|text| !text.is_empty())
    }
    let Role { name, variables, .. } = role;
    match (filled(url), filled(model), filled(key.map(|key| key.0.as_str()))) {
        (None, None, None) => Ok(None),
        (Some(url), Some(model), _) => Ok(Some((parse_url(url, &format!("{variables}_URL"))?, model))),
        (Some(_), None, _) => Err(Error::usage(format!("the {name} has a URL but no model name"))
            .with_hint(format!("Set {}_MODEL.", variables.trim_end_matches("_MODEL")))),
        (None, ..) => Err(Error::usage(format!("the {name} has a model name or a key, but no URL"))
            .with_hint(format!("Set {variables}_URL to its base URL, which usually ends in /v1."))),
    }
}

pub fn parse_url(text: &str, setting: &str) -> Result<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        Error::usage(format!("{setting} is not a web address")).with_hint("Start it with https:// or http://.")
    })
}

/// `base` with `path` on its end, unless the user put it there already. The query is kept.
pub fn below(base: &Url, path: &str) -> Url {
    let stem = base.path().trim_end_matches('/');
    let mut url = base.clone();
    url.set_path(&format!("{}{path}", stem.strip_suffix(path).unwrap_or(stem)));
    url
}

/// A token count from a service, which may be missing or absurd.
pub fn reported(count: &Value) -> Option<i64> {
    count.as_i64().filter(|count| (0..=i64::from(i32::MAX)).contains(count))
}
