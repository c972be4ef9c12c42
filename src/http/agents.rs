//! What `sync` and `evolve` need of a server.

use std::collections::BTreeMap;

use axum::Json;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Api;
use super::caller::Caller;
use super::extract::{Body, Path};
use super::problem::Reply;
use crate::domain::evolution::Lessons;
use crate::engine::agents::backend::Owner;
use crate::engine::skills::acceptances::Accepting;
use crate::engine::skills::edit::TakenBack;
use crate::engine::skills::evolve::Evolved;

pub(super) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(show_user))
        .routes(routes!(note_installs))
        .routes(routes!(evolve_skill))
        .routes(routes!(take_back_edit))
}

/// Get the id that marks this user's synced folders
#[utoipa::path(get, path = "/user", responses((status = 200, description = "The user", body = Owner)))]
async fn show_user(caller: Caller) -> Reply<Owner> {
    Ok(Json(caller.backend().owner().await?))
}

#[derive(Serialize, Deserialize, ToSchema)]
struct Installs {
    /// By the name of the skill.
    versions: BTreeMap<String, i32>,
}

/// Note the versions that are in an agent's folder from now on, so that its uses count for them
#[utoipa::path(post, path = "/installs", request_body = Installs, responses((status = 200, description = "As sent", body = Installs)))]
async fn note_installs(caller: Caller, Body(body): Body<Installs>) -> Reply<Installs> {
    caller.backend().note_installed(&body.versions).await?;
    Ok(Json(body))
}

#[derive(Deserialize, ToSchema)]
struct Evolve {
    /// Entries in the form of `evolution.json`.
    #[schema(value_type = Option<Object>, example = json!({"preferences": ["Answer in a table."]}))]
    add: Option<Value>,
    #[schema(value_type = Option<Object>)]
    remove: Option<Value>,
    dry_run: Option<bool>,
}

/// Merge lessons into a skill's evolution.json and stitch them in, as a new version
#[utoipa::path(post, path = "/skills/{name}/evolve", request_body = Evolve, responses((status = 200, description = "The result", body = Evolved)))]
async fn evolve_skill(caller: Caller, Path(name): Path<String>, Body(body): Body<Evolve>) -> Reply<Evolved> {
    Ok(Json(
        caller.backend().evolve(&name, &Lessons::from_json(body.add, body.remove)?, body.dry_run == Some(true)).await?,
    ))
}

#[derive(Deserialize, ToSchema)]
struct FolderEdit {
    /// Text by path, as it was synced: `SKILL.md`, `evolution.json`, and the files that have changed.
    base: BTreeMap<String, String>,
    /// The same files as they are now.
    edited: BTreeMap<String, String>,
    /// The ids of the high findings to accept.
    accept: Option<Vec<String>>,
    /// Why they are harmless.
    reason: Option<String>,
}

/// Merge an edit that was made in a synced folder into main
#[utoipa::path(post, path = "/skills/{name}/folder-edit", request_body = FolderEdit, responses((status = 200, description = "What became of it", body = TakenBack)))]
async fn take_back_edit(caller: Caller, Path(name): Path<String>, Body(body): Body<FolderEdit>) -> Reply<TakenBack> {
    let accepting = Accepting { ids: body.accept.unwrap_or_default(), reason: body.reason.unwrap_or_default() };
    Ok(Json(caller.backend().take_back(&name, body.base, body.edited, &accepting).await?))
}
