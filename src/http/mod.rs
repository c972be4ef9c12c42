//! The HTTP API. Each route extracts, calls the engine and answers.

mod admin;
mod agents;
mod assets;
mod caller;
mod conversations;
mod dashboard;
mod document;
mod extract;
mod gate;
mod keys;
mod library;
mod manage;
mod probes;
pub(crate) mod problem;
mod recall;
mod sign_in;
mod soul;

use std::num::NonZeroU32;
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use governor::{DefaultKeyedRateLimiter, Quota};
use serde_json::json;
use utoipa_axum::router::OpenApiRouter;

pub use self::caller::Caller;
pub use self::extract::Bounded;
use self::problem::Problem;
pub use crate::domain::settings::PREFIX;
use crate::domain::settings::ServerSettings;
use crate::engine::Engine;

#[derive(Clone)]
pub struct Api {
    engine: Arc<Engine>,
    /// By the id that callers know the user by, so that a flood creates no users.
    limiter: Arc<DefaultKeyedRateLimiter<String>>,
    requests_per_minute: NonZeroU32,
    max_body_bytes: usize,
}

/// The API and the cockpit, with the probes and the routes of other fronts.
pub fn router(engine: Arc<Engine>, others: Router<Api>) -> Router {
    let routes = [
        conversations::routes(),
        recall::routes(),
        library::routes(),
        manage::routes(),
        gate::routes(),
        keys::routes(),
        admin::routes(),
        agents::routes(),
        soul::routes(),
        dashboard::routes(),
        sign_in::routes(),
    ];
    let (router, document) = OpenApiRouter::new()
        .nest(PREFIX, routes.into_iter().fold(OpenApiRouter::new(), OpenApiRouter::merge))
        .split_for_parts();
    let document = Json(json!(document::complete(document)));
    let shared = probes::routes().route("/openapi.json", get(document)).merge(others);
    let cockpit = assets::routes().merge(sign_in::browser_routes());
    finish(router.merge(shared.clone()).nest(PREFIX, shared).merge(cockpit), engine)
}

/// What a process without the API serves.
pub fn probe_router(engine: Arc<Engine>) -> Router {
    finish(probes::routes(), engine)
}

fn finish(router: Router<Api>, engine: Arc<Engine>) -> Router {
    let ServerSettings { requests_per_minute, max_body_bytes, .. } = engine.settings.server;
    let limiter = Arc::new(DefaultKeyedRateLimiter::keyed(Quota::per_minute(requests_per_minute)));
    router
        .route_layer(axum::middleware::from_fn(probes::time))
        .fallback(async || {
            Problem::new(StatusCode::NOT_FOUND, format!("there is no such route; see {PREFIX}/openapi.json"))
        })
        .method_not_allowed_fallback(async || {
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, "the route does not take this method")
        })
        .layer(DefaultBodyLimit::max(max_body_bytes))
        .layer(axum::middleware::map_response(keep_private))
        .with_state(Api { engine, limiter, requests_per_minute, max_body_bytes })
}

/// With a service token, one URL gives each user their own answer, so no cache may keep it unless the route says so.
async fn keep_private(mut response: Response) -> Response {
    response.headers_mut().entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
