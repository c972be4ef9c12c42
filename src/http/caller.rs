//! Who is calling. A route gets the engine only together with the user that the token or the cookie allows.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use cookie::Cookie;
use governor::clock::Clock;
use percent_encoding::percent_decode;
use uuid::Uuid;

use super::Api;
use super::problem::Problem;
use crate::domain::ids::UserId;
use crate::engine::Engine;
use crate::engine::access::{Bearer, authenticate};
use crate::engine::agents::backend::Backend;
use crate::engine::cockpit::sessions::{self, SignedIn};

pub const USER_HEADER: &str = "X-User-Id";
const COCKPIT_HEADER: &str = "X-Skillmill-Cockpit";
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

    async fn of(bearer: Bearer, parts: &Parts, api: &Api) -> Result<Self, Problem> {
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
                return Err(Problem::new(
                    StatusCode::BAD_REQUEST,
                    format!("name the user in {USER_HEADER}, or to a command with --user"),
                ));
            }
        };
        Ok(Self { engine: api.engine.clone(), user })
    }
}

impl FromRequestParts<Api> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, Problem> {
        let bearer = credentials(parts, api).await?.bearer;
        Self::of(bearer, parts, api).await
    }
}

/// A caller with a token rather than a cookie. A session that could make sign-in links would never have to end.
pub struct TokenHolder {
    pub caller: Caller,
    pub token: Uuid,
    pub is_admin: bool,
}

impl FromRequestParts<Api> for TokenHolder {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, Problem> {
        let Credentials { bearer, token, is_admin } = credentials(parts, api).await?;
        let token = token.ok_or_else(|| Problem::new(StatusCode::FORBIDDEN, "this needs a token"))?;
        Ok(Self { caller: Caller::of(bearer, parts, api).await?, token, is_admin })
    }
}

/// A caller with an admin token or an admin's session, who acts on all users.
pub struct Admin(pub Arc<Engine>);

impl FromRequestParts<Api> for Admin {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, Problem> {
        match credentials(parts, api).await?.is_admin {
            true => Ok(Self(api.engine.clone())),
            false => Err(Problem::new(StatusCode::FORBIDDEN, "this needs an admin token")),
        }
    }
}

/// A request that the cockpit's own page made, with the secret in its cookie if it has one.
pub struct FromCockpit(pub Option<String>);

impl FromRequestParts<Api> for FromCockpit {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Api) -> Result<Self, Problem> {
        require_same_origin(parts).map(|()| Self(session_secret(parts)))
    }
}

/// SameSite still lets another port or subdomain send the cookie. But a page there cannot add a header without leave
/// through CORS, which this server never gives.
fn require_same_origin(parts: &Parts) -> Result<(), Problem> {
    let is_foreign = parts.headers.get("Sec-Fetch-Site").is_some_and(|site| site != "same-origin");
    if is_foreign || !parts.headers.contains_key(COCKPIT_HEADER) {
        return Err(Problem::new(StatusCode::FORBIDDEN, "only the cockpit's own page may use its cookie"));
    }
    Ok(())
}

/// A link that was opened in another tab changes the cookie under a page, so the page says whom it shows.
fn is_shown(parts: &Parts, user: &str) -> bool {
    let shown = parts.headers.get(COCKPIT_HEADER).and_then(|value| value.as_bytes().strip_prefix(b"user="));
    shown.is_none_or(|shown| percent_decode(shown).eq(user.bytes()))
}

/// A browser shares a host's cookies among its ports, where two homes would sign each other out.
pub fn cookie_name(request: &HeaderMap) -> String {
    let port = request.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok()?.port_u16());
    format!("skillmill_session{}", port.map(|port| format!("_{port}")).unwrap_or_default())
}

fn session_secret(parts: &Parts) -> Option<String> {
    let name = cookie_name(&parts.headers);
    let lines = parts.headers.get_all(header::COOKIE).into_iter();
    let mut cookies = lines.flat_map(|line| Cookie::split_parse(String::from_utf8_lossy(line.as_bytes()))).flatten();
    cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
}

struct Credentials {
    bearer: Bearer,
    /// None for a session.
    token: Option<Uuid>,
    is_admin: bool,
}

async fn credentials(parts: &Parts, api: &Api) -> Result<Credentials, Problem> {
    let authorization = parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let found = match (authorization.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")), session_secret(parts))
    {
        (Some((_, token)), _) => authenticate(&api.engine, token.trim()).await?.map(|(token, bearer)| Credentials {
            is_admin: matches!(bearer, Bearer::AnyUser { is_admin: true }),
            token: Some(token),
            bearer,
        }),
        (None, Some(secret)) => {
            require_same_origin(parts)?;
            let signed_in =
                sessions::find(&api.engine, &secret).await?.filter(|session| is_shown(parts, &session.user));
            signed_in.map(|SignedIn { user_id, user, is_admin }| Credentials {
                bearer: Bearer::User { id: user_id, external_id: user },
                token: None,
                is_admin,
            })
        }
        (None, None) => None,
    };
    found.ok_or_else(|| Problem::new(StatusCode::UNAUTHORIZED, "send a valid token as `Authorization: Bearer TOKEN`"))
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
