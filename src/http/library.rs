//! Looking at skills.

use axum::Json;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Api;
use super::caller::Caller;
use super::extract::{Paging, Path, Query};
use super::problem::Reply;
use crate::domain::page::{Page, Window};
use crate::domain::skill::EventKind;
use crate::engine::events::{self, Event};
use crate::engine::skills::library::{self, Diff, ListedSkill, ShownSkill, SkillFilter, SourceAtom, Sources};
use crate::engine::skills::projection::Version;

pub(super) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(list_skills))
        .routes(routes!(show_skill))
        .routes(routes!(skill_history))
        .routes(routes!(skill_diff))
        .routes(routes!(skill_sources))
        .routes(routes!(skill_trajectories))
        .routes(routes!(list_events))
}

/// List, search, filter and sort skills
#[utoipa::path(get, path = "/skills", params(SkillFilter, Paging), responses((status = 200, description = "A page", body = Page<ListedSkill>)))]
async fn list_skills(
    Caller { engine, user }: Caller,
    Query(filter): Query<SkillFilter>,
    window: Window,
) -> Reply<Page<ListedSkill>> {
    Ok(Json(library::list(&engine, user, &filter, &window).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Which {
    /// By default, the one on main.
    version: Option<i32>,
}

/// Get a skill's files
#[utoipa::path(get, path = "/skills/{name}", params(Which), responses((status = 200, description = "One version", body = ShownSkill)))]
async fn show_skill(
    Caller { engine, user }: Caller,
    Path(name): Path<String>,
    Query(which): Query<Which>,
) -> Reply<ShownSkill> {
    Ok(Json(library::show(&engine, user, &name, which.version).await?))
}

/// List a skill's versions, newest first, each with its trial
#[utoipa::path(get, path = "/skills/{name}/history", params(Paging), responses((status = 200, description = "A page", body = Page<Version>)))]
async fn skill_history(
    Caller { engine, user }: Caller,
    Path(name): Path<String>,
    window: Window,
) -> Reply<Page<Version>> {
    Ok(Json(window.slice(library::history(&engine, user, &name).await?.into_iter().rev())?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Between {
    /// By default, the parent of `to`.
    from: Option<i32>,
    /// By default, the candidate on trial, or else main.
    to: Option<i32>,
}

/// Compare two versions
#[utoipa::path(get, path = "/skills/{name}/diff", params(Between), responses((status = 200, description = "A unified diff", body = Diff)))]
async fn skill_diff(
    Caller { engine, user }: Caller,
    Path(name): Path<String>,
    Query(between): Query<Between>,
) -> Reply<Diff> {
    Ok(Json(library::diff(&engine, user, &name, between.from, between.to).await?))
}

/// Trace each learned line to its conversations and quotes
#[utoipa::path(get, path = "/skills/{name}/sources", responses((status = 200, description = "The lines on main", body = Sources)))]
async fn skill_sources(Caller { engine, user }: Caller, Path(name): Path<String>) -> Reply<Sources> {
    Ok(Json(library::sources(&engine, user, &name).await?))
}

/// List the tasks, with their conversations, that feed a skill
#[utoipa::path(get, path = "/skills/{name}/trajectories", params(Paging), responses((status = 200, description = "A page", body = Page<SourceAtom>)))]
async fn skill_trajectories(
    Caller { engine, user }: Caller,
    Path(name): Path<String>,
    window: Window,
) -> Reply<Page<SourceAtom>> {
    Ok(Json(library::source_atoms(&engine, user, &name, &window).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct EventFilter {
    skill: Option<String>,
    event_type: Option<EventKind>,
}

/// List the changes to skills, newest first
#[utoipa::path(get, path = "/events", params(EventFilter, Paging), responses((status = 200, description = "A page", body = Page<Event>)))]
async fn list_events(
    Caller { engine, user }: Caller,
    Query(filter): Query<EventFilter>,
    window: Window,
) -> Reply<Page<Event>> {
    Ok(Json(events::list(&engine, user, filter.skill.as_deref(), filter.event_type, &window).await?))
}
