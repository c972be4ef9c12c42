//! The MCP server: the same tools over standard input and output, and over HTTP.

mod tools;

use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use rmcp::ServiceExt;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use self::tools::Tools;
use crate::domain::error::{Context, Result};
use crate::engine::agents::backend::Backend;
use crate::http::{Api, Bounded, Caller};

/// Ends when the client does. `skills_roots` hold the person's skills that are not in the library.
pub async fn serve_stdio(backend: Backend, skills_roots: Vec<PathBuf>) -> Result<()> {
    let running = Tools { backend, skills_roots: Some(skills_roots) }
        .serve(rmcp::transport::stdio())
        .await
        .context("starting MCP")?;
    running.waiting().await.context("serving MCP").map(drop)
}

pub fn routes() -> Router<Api> {
    Router::new().route("/mcp", any(answer))
}

/// Each request stands alone with its token, so any process can answer it, and no user can take over another's session.
async fn answer(caller: Caller, parts: Parts, Bounded(body): Bounded) -> Response {
    // The token is what keeps a web page out, so any host name will do.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(caller.engine.settings.server.max_body_bytes);
    let tools = Tools { backend: caller.backend(), skills_roots: None };
    StreamableHttpService::new(move || Ok(tools.clone()), Arc::new(NeverSessionManager::default()), config)
        .handle(Request::from_parts(parts, Body::from(body)))
        .await
        .into_response()
}
