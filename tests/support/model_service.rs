//! A model service on loopback that answers, or misbehaves, as a test tells it to.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::oneshot;

/// The usage reported with every chat answer. The prompt's count includes the cached tokens.
pub const PROMPT_TOKENS: i64 = 100;
pub const CACHED_TOKENS: i64 = 40;
pub const COMPLETION_TOKENS: i64 = 20;

/// Runs on its own thread, so that tests without a runtime can use it, and stops when dropped.
pub struct ModelService {
    url: String,
    requests: Arc<Mutex<Vec<Request>>>,
    _stop: oneshot::Sender<()>,
}

#[derive(Debug, Clone)]
pub struct Request {
    /// How many requests came before this one.
    pub index: usize,
    pub path: String,
    pub headers: HeaderMap,
    /// Null for a request without JSON.
    pub body: Value,
}

#[derive(Debug, Clone)]
pub enum Reply {
    /// A finished chat answer, in the shape of whichever API was called.
    Content(String),
    /// A chat answer that ran into the token limit.
    CutOff(String),
    Embeddings(Vec<Vec<f32>>),
    Raw {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: Vec<u8>,
    },
    Delayed(Duration, Box<Reply>),
    /// Sends these bytes of a body, then drops the connection.
    Dropped(Vec<u8>),
}

impl ModelService {
    pub fn start(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::serve(Router::new().route("/api/version", get(StatusCode::NOT_FOUND)), handler)
    }

    /// Like `start`, but it owns up to being Ollama. Neither passes that question to the handler or records it.
    pub fn start_as_ollama(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::serve(Router::new().route("/api/version", get(r#"{"version":"0.24.0"}"#)), handler)
    }

    /// Gives these replies in turn, and the last one from then on.
    pub fn replying(replies: impl Into<Vec<Reply>>) -> Self {
        let replies = replies.into();
        Self::start(move |request| replies[request.index.min(replies.len() - 1)].clone())
    }

    fn serve(router: Router, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (log, handler) = (Arc::clone(&requests), Arc::new(handler));
        let router = router.fallback(move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let body = serde_json::from_slice(&body).unwrap_or_default();
            let request = {
                let mut log = log.lock().unwrap();
                let request = Request { index: log.len(), path: uri.path().to_owned(), headers, body };
                log.push(request.clone());
                request
            };
            // A handler may block, to hold one request while others go on.
            let (reply, request) = tokio::task::spawn_blocking(move || (handler(&request), request)).await.unwrap();
            reply.send(&request).await
        });

        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let (stop, stopped) = oneshot::channel();
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener).unwrap();
                tokio::spawn(axum::serve(listener, router.layer(DefaultBodyLimit::disable())).into_future());
                let _ = stopped.await;
            });
        });
        Self { url, requests, _stop: stop }
    }

    /// The base URL, which ends in `/v1`.
    pub fn url(&self) -> String {
        self.url.clone()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn system(&self) -> &str {
        self.body["system"][0]["text"].as_str().unwrap_or_else(|| self.message("system"))
    }

    pub fn user(&self) -> &str {
        self.message("user")
    }

    /// The texts to embed.
    pub fn inputs(&self) -> Vec<&str> {
        self.body["input"].as_array().into_iter().flatten().filter_map(Value::as_str).collect()
    }

    fn message(&self, role: &str) -> &str {
        let found = self.body["messages"].as_array().into_iter().flatten().find(|message| message["role"] == role);
        found.and_then(|message| message["content"].as_str()).unwrap_or_default()
    }
}

impl Reply {
    /// Takes text or a JSON value.
    pub fn content(content: impl ToString) -> Self {
        Self::Content(content.to_string())
    }

    pub fn status(status: u16, body: impl ToString) -> Self {
        Self::Raw { status, headers: Vec::new(), body: body.to_string().into_bytes() }
    }

    /// An error in OpenAI's shape.
    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::status(status, json!({ "error": { "code": code, "message": message } }))
    }

    pub fn with_header(mut self, name: &'static str, value: impl ToString) -> Self {
        let Self::Raw { headers, .. } = &mut self else { panic!("only a raw reply takes headers") };
        headers.push((name, value.to_string()));
        self
    }

    pub fn after(self, delay: Duration) -> Self {
        Self::Delayed(delay, Box::new(self))
    }

    async fn send(self, request: &Request) -> Response {
        match self {
            Self::Content(text) => chat_answer(request, &text, ("stop", "end_turn")),
            Self::CutOff(text) => chat_answer(request, &text, ("length", "max_tokens")),
            Self::Embeddings(vectors) => {
                let item = |(index, vector)| json!({ "index": index, "embedding": vector });
                let data: Vec<Value> = vectors.iter().enumerate().map(item).collect();
                axum::Json(json!({ "data": data, "usage": { "prompt_tokens": vectors.len() } })).into_response()
            }
            Self::Raw { status, headers, body } => {
                let response = Response::builder().status(status);
                let response =
                    headers.into_iter().fold(response, |response, (name, value)| response.header(name, value));
                response.body(body.into()).unwrap()
            }
            Self::Delayed(delay, reply) => {
                tokio::time::sleep(delay).await;
                Box::pin(reply.send(request)).await
            }
            Self::Dropped(start) => {
                let failure = async {
                    // The server sends what it has buffered only when the body makes it wait.
                    tokio::time::sleep(Duration::from_millis(20)).await;
                    Err(std::io::Error::other("dropped on purpose"))
                };
                Body::from_stream(stream::iter([Ok(start)]).chain(stream::once(failure))).into_response()
            }
        }
    }
}

fn chat_answer(request: &Request, text: &str, (finish_reason, stop_reason): (&str, &str)) -> Response {
    let answer = if request.path.ends_with("/messages") {
        json!({
            "content": [{ "type": "text", "text": text }],
            "stop_reason": stop_reason,
            "usage": {
                "input_tokens": PROMPT_TOKENS - CACHED_TOKENS,
                "cache_read_input_tokens": CACHED_TOKENS,
                "output_tokens": COMPLETION_TOKENS,
            },
        })
    } else {
        json!({
            "choices": [{ "message": { "role": "assistant", "content": text }, "finish_reason": finish_reason }],
            "usage": {
                "prompt_tokens": PROMPT_TOKENS,
                "prompt_tokens_details": { "cached_tokens": CACHED_TOKENS },
                "completion_tokens": COMPLETION_TOKENS,
            },
        })
    };
    axum::Json(answer).into_response()
}
