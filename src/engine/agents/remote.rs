//! A client of a `serve` elsewhere.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Client, Method, StatusCode, Url, redirect};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::domain::conversation::Conversation;
use crate::domain::error::{Context, Error, ErrorKind, Result, with_causes};
use crate::domain::settings::{PREFIX, RemoteSettings};
use crate::engine::learn::live::Accepted;
use crate::formats::to_openai;
use crate::models::{client_builder, parse_url};

const TIMEOUT: Duration = Duration::from_secs(120);
const THROTTLED_TRIES: usize = 20;
/// Well within a server's default limit on bodies.
const BYTES_PER_SUBMISSION: usize = 8 << 20;

#[derive(Clone)]
pub struct Remote {
    client: Client,
    base: Url,
}

impl Remote {
    /// Nothing when no server is set. A service token needs `user`, and a user token brings its own.
    pub fn new(settings: &RemoteSettings, user: Option<&str>) -> Result<Option<Self>> {
        let Some(url) = &settings.url else { return Ok(None) };
        let mut base = parse_url(url, "SKILLMILL_SERVER")?;
        base.set_path(&format!("{}{PREFIX}", base.path().trim_end_matches('/').trim_end_matches(PREFIX)));
        let token =
            settings.token.as_ref().and_then(|token| HeaderValue::try_from(format!("Bearer {}", token.0.trim())).ok());
        let mut token = token.ok_or_else(|| {
            Error::usage("SKILLMILL_SERVER needs a token in SKILLMILL_TOKEN")
                .with_hint("On the server: skillmill --user ID tokens create --role user")
        })?;
        token.set_sensitive(true);
        let mut headers = HeaderMap::from_iter([(AUTHORIZATION, token)]);
        if let Some(user) = user {
            let user = HeaderValue::from_bytes(user.as_bytes())
                .map_err(|_| Error::usage("the user id holds a control character"))?;
            headers.insert("X-User-Id", user);
        }
        let client = client_builder().redirect(redirect::Policy::none()).default_headers(headers).timeout(TIMEOUT);
        Ok(Some(Self { client: client.build().context("making an HTTP client")?, base }))
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &[(&str, &str)]) -> Result<T> {
        self.call(Method::GET, path, query, None).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &[&str], body: Value) -> Result<T> {
        self.call(Method::POST, path, &[], Some(body)).await
    }

    /// A conversation that is too large for one request goes in several.
    pub async fn submit(&self, conversation: &Conversation, ended: bool, from_file: bool) -> Result<Accepted> {
        let (mut parts, mut bytes) = (vec![Vec::new()], 0);
        for message in conversation.messages.iter().map(to_openai) {
            let size = message.to_string().len();
            if bytes > 0 && bytes + size > BYTES_PER_SUBMISSION {
                parts.push(Vec::new());
                bytes = 0;
            }
            bytes += size;
            parts.last_mut().expect("there is a part").push(message);
        }
        let (count, mut offset, mut accepted) = (parts.len(), 0, None::<Accepted>);
        for (index, messages) in parts.into_iter().enumerate() {
            let start = offset;
            offset += messages.len();
            let id = accepted.as_ref().map_or(&conversation.id, |accepted| &accepted.conversation_id);
            let body = json!({
                "conversation_id": id, "project": conversation.project, "created_at": conversation.started_at,
                "messages": messages, "offset": (count > 1).then_some(start), "ended": ended && index + 1 == count,
                "abandoned": (count == 1).then(|| conversation.origin.abandoned_texts()), "from_file": from_file && index == 0,
            });
            accepted = Some(self.post(&["trajectory", "submit"], body).await?);
        }
        Ok(accepted.expect("there is a part"))
    }

    async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &[&str],
        query: &[(&str, &str)],
        body: Option<Value>,
    ) -> Result<T> {
        let (mut url, origin) = (self.base.clone(), self.base.origin().ascii_serialization());
        url.path_segments_mut().expect("a web address has a path").extend(path);
        url.query_pairs_mut().extend_pairs(query);
        let away = |error: reqwest::Error| {
            Error::unavailable(format!("no answer from skillmill at {origin}: {}", with_causes(&error.without_url())))
        };
        for _ in 0..THROTTLED_TRIES {
            let request =
                body.iter().fold(self.client.request(method.clone(), url.clone()), |request, body| request.json(body));
            let response = request.send().await.map_err(away)?;
            let kind = match response.status() {
                status if status.is_success() => return response.json().await.map_err(away),
                StatusCode::TOO_MANY_REQUESTS => {
                    let seconds = response.headers().get(RETRY_AFTER).and_then(|wait| wait.to_str().ok()?.parse().ok());
                    tokio::time::sleep(Duration::from_secs(seconds.unwrap_or(1).min(60))).await;
                    continue;
                }
                StatusCode::NOT_FOUND => ErrorKind::NotFound,
                StatusCode::CONFLICT => ErrorKind::Conflict,
                StatusCode::PAYLOAD_TOO_LARGE => ErrorKind::TooLarge,
                StatusCode::UNPROCESSABLE_ENTITY => ErrorKind::Invalid,
                status if status.is_server_error() => ErrorKind::Unavailable,
                _ => ErrorKind::Refused,
            };
            let status = response.status();
            let problem: Value = response.json().await.unwrap_or_default();
            return Err(Error::new(
                kind,
                format!(
                    "{origin} answered {status}: {}",
                    problem["detail"].as_str().unwrap_or("it may not be skillmill")
                ),
            ));
        }
        Err(Error::unavailable(format!("{origin} keeps saying that it is asked too often")))
    }
}
