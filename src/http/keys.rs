//! A user's own model key.

use axum::Json;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Api;
use super::caller::Caller;
use super::extract::Body;
use super::problem::Reply;
use crate::domain::settings::Secret;
use crate::engine::keys::{self, KeyStatus};

pub(super) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(show_model_key, set_model_key, delete_model_key))
}

/// Any other field, such as a URL, is refused.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewKey {
    /// One of the providers that the operator lists.
    provider: String,
    #[schema(value_type = String, write_only)]
    key: Secret,
}

/// See which provider the user has a key for, and which they may choose
#[utoipa::path(get, path = "/model-key", responses((status = 200, description = "Never the key", body = KeyStatus)))]
async fn show_model_key(Caller { engine, user }: Caller) -> Reply<KeyStatus> {
    Ok(Json(keys::key_status(&engine, user).await?))
}

/// Learn for this user with their own key
#[utoipa::path(put, path = "/model-key", request_body = NewKey, responses((status = 200, description = "Never the key", body = KeyStatus)))]
async fn set_model_key(Caller { engine, user }: Caller, Body(body): Body<NewKey>) -> Reply<KeyStatus> {
    Ok(Json(keys::set_key(&engine, user, &body.provider, &body.key).await?))
}

/// Remove the user's key
#[utoipa::path(delete, path = "/model-key", responses((status = 200, description = "What is left", body = KeyStatus)))]
async fn delete_model_key(Caller { engine, user }: Caller) -> Reply<KeyStatus> {
    Ok(Json(keys::delete_key(&engine, user).await?))
}
