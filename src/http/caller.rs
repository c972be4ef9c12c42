//! Who is calling. A route gets the engine only together with the user that the token allows.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use governor::clock::Clock;

use super::Api;
use super::problem::Problem;
use crate::domain::ids::UserId;
use crate::engine::Engine;
use crate::engine::access::{Bearer, authenticate};
use crate::engine::agents::backend::Backend;

pub const USER_HEADER: &str = "X-User-Id";
/// Past this many, the users who have gone quiet are dropped from the limiter.
const USERS_TRACKED: usize = 100_000;

pub struct Caller {
    pub engine: Arc<Engine>,
    pub user: UserId,
}

impl Caller {
    pub fn backend(self) -> Backend {
        Backend::Local { engine: self.engine, user: self.user }
    }
}

impl FromRequestParts<Api> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, Problem> {
        let bearer = bearer(parts, api).await?;
        let named = match parts
            .headers
            .get_all(USER_HEADER)
            .iter()
            .map(|value| str::from_utf8(value.as_bytes()))
            .collect::<Vec<_>>()[..]
        {
            [] => None,
            [Ok(name)] => Some(name),
            _ => return Err(Problem::new(StatusCode::BAD_REQUEST, format!("send {USER_HEADER} once, in UTF-8"))),
        };
        let user = match (bearer, named) {
            (Bearer::User { id, external_id }, named) if named.is_none_or(|named| named == external_id) => {
                admit(api, &external_id).map(|()| id)?
            }
            (Bearer::User { .. }, _) => {
                return Err(Problem::new(StatusCode::FORBIDDEN, "a user token acts only for its own user"));
            }
            (Bearer::AnyUser { .. }, Some(name)) => {
                admit(api, name)?;
                api.engine.db.user(name).await?
            }
            (Bearer::AnyUser { .. }, None) => {
                return Err(Problem::new(StatusCode::BAD_REQUEST, format!("name the user in {USER_HEADER}")));
            }
        };
        Ok(Self { engine: api.engine.clone(), user })
    }
}

/// A caller with an admin token, who acts on all users.
pub struct Admin(pub Arc<Engine>);

impl FromRequestParts<Api> for Admin {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, Problem> {
        match bearer(parts, api).await? {
            Bearer::AnyUser { is_admin: true } => Ok(Self(api.engine.clone())),
            _ => Err(Problem::new(StatusCode::FORBIDDEN, "this needs an admin token")),
        }
    }
}

async fn bearer(parts: &Parts, api: &Api) -> Result<Bearer, Problem> {
    let credentials = parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let bearer = match credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        Some((_, token)) => authenticate(&api.engine, token.trim()).await?,
        None => None,
    };
    bearer.ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "send a valid token as `Authorization: Bearer TOKEN`"))
}

fn admit(api: &Api, user: &str) -> Result<(), Problem> {
    if api.limiter.len() > USERS_TRACKED {
        api.limiter.retain_recent();
    }
    api.limiter.check_key(&user.to_owned()).map_err(|denied| {
        Problem::new(
            StatusCode::TOO_MANY_REQUESTS,
            format!("each user may make {} requests a minute", api.requests_per_minute),
        )
        .retry_after(denied.wait_time_from(api.limiter.clock().now()))
    })
}
