//! Extractors whose refusals are problems like any other.

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::IntoParams;

use super::Api;
use super::problem::Problem;
use crate::domain::error::without_values;
use crate::domain::page::Window;
use crate::formats::{count_values, storable};

const DEFAULT_LIMIT: u16 = 50;
const MOST_ITEMS: u16 = 200;
/// A parsed value costs a hundred times its text, so bytes alone do not bound a body.
const MOST_VALUES: usize = 1_000_000;

/// A JSON body. NULs and lone surrogates are treated as they are in files.
pub struct Body<T>(pub T);
/// A body within the limits.
pub struct Bounded(pub Bytes);
pub struct Path<T>(pub T);
pub struct Query<T>(pub T);

impl FromRequest<Api> for Bounded {
    type Rejection = Problem;

    async fn from_request(request: Request, api: &Api) -> Result<Self, Problem> {
        let too_large = || {
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("a body may have at most {} bytes", api.max_body_bytes))
        };
        let declared = request
            .headers()
            .get(header::CONTENT_LENGTH)
            .and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
        if declared.is_some_and(|length| length > api.max_body_bytes) {
            return Err(too_large());
        }
        let bytes = Bytes::from_request(request, api).await.map_err(|refusal| match refusal.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(),
            status => Problem::new(status, refusal.body_text()),
        })?;
        if bytes.len() > MOST_VALUES && count_values(&bytes) > MOST_VALUES {
            let cause = format!("a body may have at most {MOST_VALUES} JSON values");
            return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, cause));
        }
        Ok(Self(bytes))
    }
}

impl<T: DeserializeOwned> FromRequest<Api> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, api: &Api) -> Result<Self, Problem> {
        let Bounded(bytes) = Bounded::from_request(request, api).await?;
        serde_json::from_slice(&storable(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)))
            .map(Self)
            .map_err(|error| {
                let status = if error.is_data() { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::BAD_REQUEST };
                Problem::new(
                    status,
                    format!("the body is not the JSON that this route takes: {}", without_values(&error)),
                )
            })
    }
}

macro_rules! from_axum {
    ($($extractor:ident),*) => {$(
        impl<T: DeserializeOwned + Send> FromRequestParts<Api> for $extractor<T> {
            type Rejection = Problem;

            async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, Problem> {
                let extracted = axum::extract::$extractor::from_request_parts(parts, api).await;
                extracted.map(|extracted| Self(extracted.0)).map_err(|refusal| Problem::new(refusal.status(), refusal.body_text()))
            }
        }
    )*};
}

from_axum!(Path, Query);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<u16>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

impl FromRequestParts<Api> for Window {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, Problem> {
        let Query(Paging { limit, cursor }) = Query::from_request_parts(parts, api).await?;
        match limit.unwrap_or(DEFAULT_LIMIT) {
            limit @ 1..=MOST_ITEMS => Ok(Self { limit: Some(limit), cursor }),
            _ => Err(Problem::new(StatusCode::BAD_REQUEST, format!("limit is from 1 to {MOST_ITEMS}"))),
        }
    }
}
