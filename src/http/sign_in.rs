//! Getting a browser in and out: sign-in links, and the cookie that they are exchanged for.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::caller::{Caller, FromCockpit, TokenHolder, cookie_name};
use super::extract::{Body, Query};
use super::problem::{Problem, Reply};
use super::{Api, PREFIX};
use crate::engine::cockpit::sessions::{self, Grant, SESSION_DAYS, SignInLink};

pub(super) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(create_sign_in_link)).routes(routes!(end_sessions))
}

/// Only the cockpit's own page calls these, so they are no part of the API's document.
pub(super) fn browser_routes() -> Router<Api> {
    Router::new().route(&format!("{PREFIX}/cockpit/session"), get(show_session).post(sign_in).delete(sign_out))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Rights {
    /// Whether the link also opens the admin page. That needs an admin token.
    admin: Option<bool>,
}

/// Make a link that signs the user in to the cockpit, once and within 15 minutes
#[utoipa::path(post, path = "/sign-in-links", params(Rights), responses((status = 200, description = "The link", body = SignInLink)))]
async fn create_sign_in_link(
    TokenHolder { caller: Caller { engine, user }, token, is_admin }: TokenHolder,
    Query(Rights { admin }): Query<Rights>,
    headers: HeaderMap,
) -> Reply<SignInLink> {
    let wants_admin = admin == Some(true);
    if wants_admin && !is_admin {
        return Err(Problem::new(StatusCode::FORBIDDEN, "an admin link needs an admin token"));
    }
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    let origin = host.map(|host| format!("http://{host}")).unwrap_or_default();
    let grant = Grant { user, is_admin: wants_admin, token: Some(token) };
    Ok(Json(sessions::create_link(&engine, grant, &origin).await?))
}

#[derive(Serialize, ToSchema)]
struct SessionsEnded {
    /// Unused links count too.
    ended: u64,
}

/// Sign the user out of the cockpit in every browser
#[utoipa::path(delete, path = "/sessions", responses((status = 200, description = "How many", body = SessionsEnded)))]
async fn end_sessions(Caller { engine, user }: Caller) -> Reply<SessionsEnded> {
    Ok(Json(SessionsEnded { ended: sessions::sign_out_everywhere(&engine, user).await? }))
}

async fn show_session(State(api): State<Api>, FromCockpit(secret): FromCockpit) -> Reply<Value> {
    let signed_in = match secret {
        Some(secret) => sessions::find(&api.engine, &secret).await?,
        None => None,
    };
    Ok(Json(json!({"signed_in": signed_in, "max_upload_bytes": api.engine.settings.cockpit.max_upload_bytes})))
}

#[derive(Deserialize)]
struct Link {
    secret: String,
}

async fn sign_in(
    State(api): State<Api>,
    FromCockpit(earlier): FromCockpit,
    headers: HeaderMap,
    Body(link): Body<Link>,
) -> Result<impl IntoResponse, Problem> {
    let spent = || Problem::new(StatusCode::UNAUTHORIZED, "this link has been used or has expired");
    let (secret, signed_in) = sessions::sign_in(&api.engine, &link.secret).await?.ok_or_else(spent)?;
    if let Some(earlier) = earlier {
        sessions::sign_out(&api.engine, &earlier).await?;
    }
    Ok((set_cookie(&secret, Duration::days(SESSION_DAYS.into()), &headers), Json(signed_in)))
}

async fn sign_out(
    State(api): State<Api>,
    FromCockpit(secret): FromCockpit,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Problem> {
    if let Some(secret) = secret {
        sessions::sign_out(&api.engine, &secret).await?;
    }
    Ok((set_cookie("", Duration::ZERO, &headers), Json(Value::Null)))
}

/// A proxy ends TLS before it reaches this server, so only the browser can say whether the page has it.
fn set_cookie(secret: &str, lifetime: Duration, request: &HeaderMap) -> [(header::HeaderName, String); 1] {
    let has_tls = request.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https://"));
    let cookie = Cookie::build((cookie_name(request), secret)).path(PREFIX).max_age(lifetime);
    [(header::SET_COOKIE, cookie.http_only(true).same_site(SameSite::Strict).secure(has_tls).to_string())]
}
