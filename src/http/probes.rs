//! Liveness, readiness and metrics.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::Api;
use super::caller::Admin;
use super::problem::{Problem, Reply};
use crate::engine::operations::metrics::{self, REQUEST_SECONDS};

pub(super) fn routes() -> Router<Api> {
    // Liveness asks nothing of the database, since restarting this process would not bring that back.
    Router::new()
        .route("/healthz", get(async || Json(json!({"status": "ok"}))))
        .route("/readyz", get(ready))
        .route("/metrics", get(scrape))
}

async fn ready(State(api): State<Api>) -> Reply<Value> {
    let away = |_| Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the database cannot be used");
    api.engine.db.check().await.map(|()| Json(json!({"status": "ok"}))).map_err(away)
}

async fn scrape(Admin(engine): Admin) -> Result<impl IntoResponse, Problem> {
    Ok((
        [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")],
        metrics::render(&engine).await?,
    ))
}

/// Labels a request with its route's pattern, which holds nothing of the user's.
pub(super) async fn time(route: MatchedPath, request: Request, next: Next) -> Response {
    let start = Instant::now();
    let response = next.run(request).await;
    let labels = vec![("route", route.as_str().to_owned()), ("status", response.status().as_str().to_owned())];
    REQUEST_SECONDS.get_or_create(&labels).observe(start.elapsed().as_secs_f64());
    response
}
