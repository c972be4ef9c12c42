//! The figures behind the cockpit's pages, and its uploads.

use std::collections::BTreeMap;

use axum::Json;
use axum::http::StatusCode;
use chrono::{DateTime, Utc};
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Api;
use super::caller::Caller;
use super::extract::{Body, Paging, Path, Query};
use super::problem::{Problem, Reply};
use crate::domain::error::Error;
use crate::domain::page::{Page, Window};
use crate::engine::cockpit::overview::{self, Overview};
use crate::engine::cockpit::pages::{self, SkillPage, SoulPage};
use crate::engine::cockpit::profile::{self, AbilityProfile};
use crate::engine::cockpit::statistics::{self, Period, Statistics};
use crate::engine::cockpit::timeline::{self, Milestone, TimelineFilter};
use crate::engine::cockpit::tree::{self, SkillTree};
use crate::engine::cockpit::upload::{self, LearningProgress, Uploaded};
use crate::engine::gate::release::RegistryEntry;

pub(super) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(show_skill_tree))
        .routes(routes!(mark_tree_seen))
        .routes(routes!(show_timeline))
        .routes(routes!(show_statistics))
        .routes(routes!(show_abilities))
        .routes(routes!(show_overview))
        .routes(routes!(show_titles))
        .routes(routes!(show_skill_page))
        .routes(routes!(show_release))
        .routes(routes!(show_soul_page))
        .routes(routes!(upload_file))
        .routes(routes!(show_progress))
}

/// Get every skill, by category
#[utoipa::path(get, path = "/dashboard/skill-tree", responses((status = 200, description = "The tree", body = SkillTree)))]
async fn show_skill_tree(Caller { engine, user }: Caller) -> Reply<SkillTree> {
    Ok(Json(tree::tree(&engine, user).await?))
}

#[derive(Serialize, Deserialize, ToSchema)]
struct TreeSeen {
    as_of: DateTime<Utc>,
}

/// Note that the user has seen the tree, so that its skills are no longer new
#[utoipa::path(post, path = "/dashboard/skill-tree/seen", request_body = TreeSeen, responses((status = 200, description = "As sent", body = TreeSeen)))]
async fn mark_tree_seen(Caller { engine, user }: Caller, Body(body): Body<TreeSeen>) -> Reply<TreeSeen> {
    tree::mark_seen(&engine, user, body.as_of).await?;
    Ok(Json(body))
}

/// List the milestones, newest first, with what was learned from which conversations
#[utoipa::path(get, path = "/dashboard/timeline", params(TimelineFilter, Paging), responses((status = 200, description = "A page", body = Page<Milestone>)))]
async fn show_timeline(
    Caller { engine, user }: Caller,
    Query(filter): Query<TimelineFilter>,
    window: Window,
) -> Reply<Page<Milestone>> {
    Ok(Json(timeline::timeline(&engine, user, &filter, &window).await?))
}

/// Get the use of skills: rankings, trends, shares and idle skills
#[utoipa::path(get, path = "/dashboard/statistics", params(Period), responses((status = 200, description = "The figures", body = Statistics)))]
async fn show_statistics(Caller { engine, user }: Caller, Query(period): Query<Period>) -> Reply<Statistics> {
    Ok(Json(statistics::statistics(&engine, user, &period, Utc::now()).await?))
}

/// Get the level, the abilities, the tags and the suggestions
#[utoipa::path(get, path = "/dashboard/profile", responses((status = 200, description = "The profile", body = AbilityProfile)))]
async fn show_abilities(Caller { engine, user }: Caller) -> Reply<AbilityProfile> {
    Ok(Json(profile::profile(&engine, user).await?))
}

/// Get what waits for the user
#[utoipa::path(get, path = "/dashboard/overview", responses((status = 200, description = "The figures", body = Overview)))]
async fn show_overview(Caller { engine, user }: Caller) -> Reply<Overview> {
    Ok(Json(overview::overview(&engine, user).await?))
}

/// Get titles for babies, and for skills whose heading is not in ASCII
#[utoipa::path(get, path = "/dashboard/titles", responses((status = 200, description = "By name", body = BTreeMap<String, String>)))]
async fn show_titles(Caller { engine, user }: Caller) -> Reply<BTreeMap<String, String>> {
    Ok(Json(pages::titles(&engine, user).await?))
}

/// Get a skill with its figures, rendered as HTML
#[utoipa::path(get, path = "/dashboard/skills/{name}", responses((status = 200, description = "The version on main", body = SkillPage)))]
async fn show_skill_page(Caller { engine, user }: Caller, Path(name): Path<String>) -> Reply<SkillPage> {
    Ok(Json(pages::skill(&engine, user, &name).await?))
}

/// Get a skill's release status and eval figures, without recording a ruling
#[utoipa::path(get, path = "/dashboard/skills/{name}/release", responses((status = 200, description = "The version on main", body = RegistryEntry)))]
async fn show_release(Caller { engine, user }: Caller, Path(name): Path<String>) -> Reply<RegistryEntry> {
    Ok(Json(pages::release(&engine, user, &name).await?))
}

/// Get the soul, with its profile rendered as HTML
#[utoipa::path(get, path = "/dashboard/soul", responses((status = 200, description = "The soul", body = SoulPage)))]
async fn show_soul_page(Caller { engine, user }: Caller) -> Reply<SoulPage> {
    Ok(Json(pages::soul(&engine, user).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct FileName {
    #[param(example = "conversations.json")]
    name: String,
}

/// Store and learn the conversations in a file of any format that `learn` reads. The body is the file
#[utoipa::path(post, path = "/uploads", params(FileName), request_body(content = String, content_type = "application/octet-stream"), responses((status = 202, description = "They are durable", body = Uploaded)))]
async fn upload_file(
    Caller { engine, user }: Caller,
    Query(FileName { name }): Query<FileName>,
    body: axum::body::Body,
) -> Result<(StatusCode, Json<Uploaded>), Problem> {
    let content = body.into_data_stream().map_err(|_| Error::usage("the upload broke off"));
    Ok((StatusCode::ACCEPTED, Json(upload::upload(&engine, user, &name, content).await?)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Since {
    /// An upload's `started_at`.
    since: DateTime<Utc>,
}

/// Get how far the learning of recent conversations has come
#[utoipa::path(get, path = "/uploads/progress", params(Since), responses((status = 200, description = "The figures", body = LearningProgress)))]
async fn show_progress(
    Caller { engine, user }: Caller,
    Query(Since { since }): Query<Since>,
) -> Reply<LearningProgress> {
    Ok(Json(upload::progress(&engine, user, since).await?))
}
