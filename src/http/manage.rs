//! Changing skills.

use axum::Json;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Api;
use super::caller::Caller;
use super::extract::{Body, Paging, Path};
use super::problem::Reply;
use crate::domain::page::{Page, Window};
use crate::domain::trial::Verdict;
use crate::engine::skills::acceptances::Accepting;
use crate::engine::skills::snapshots::{self, Snapshot, Undone};
use crate::engine::skills::{Change, edit, manage, trials};

pub(super) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(edit_skill, delete_skill))
        .routes(routes!(restore_skill))
        .routes(routes!(freeze_skill))
        .routes(routes!(unfreeze_skill))
        .routes(routes!(roll_back_skill))
        .routes(routes!(promote_skill))
        .routes(routes!(reject_skill))
        .routes(routes!(merge_skill))
        .routes(routes!(list_snapshots))
        .routes(routes!(roll_back_library))
}

#[derive(Deserialize, ToSchema)]
struct Edit {
    /// The whole `SKILL.md`.
    text: String,
    /// The version that was edited. If main has moved on since, the edit is refused with 409.
    base_version: i32,
    /// The ids of the high findings to accept. A 422 lists them in square brackets.
    accept: Option<Vec<String>>,
    /// Why they are harmless.
    reason: Option<String>,
}

#[derive(Deserialize, ToSchema)]
struct Merge {
    /// The skill that stays.
    into: String,
}

/// Replace a skill's SKILL.md
#[utoipa::path(put, path = "/skills/{name}", request_body = Edit, responses((status = 200, description = "The skill now", body = Change)))]
async fn edit_skill(
    Caller { engine, user }: Caller,
    Path(name): Path<String>,
    Body(body): Body<Edit>,
) -> Reply<Change> {
    let accepting = Accepting { ids: body.accept.unwrap_or_default(), reason: body.reason.unwrap_or_default() };
    Ok(Json(edit::edit(&engine, user, &name, &body.text, Some(body.base_version), &accepting).await?))
}

/// Delete a skill. It can be restored for 30 days, and is not learned again
#[utoipa::path(delete, path = "/skills/{name}", responses((status = 200, description = "The skill now", body = Change)))]
async fn delete_skill(Caller { engine, user }: Caller, Path(name): Path<String>) -> Reply<Change> {
    Ok(Json(manage::delete(&engine, user, &name).await?))
}

/// Undo a deletion
#[utoipa::path(post, path = "/skills/{name}/restore", responses((status = 200, description = "The skill now", body = Change)))]
async fn restore_skill(Caller { engine, user }: Caller, Path(name): Path<String>) -> Reply<Change> {
    Ok(Json(manage::restore(&engine, user, &name).await?))
}

/// Stop all automatic change, a trial included
#[utoipa::path(post, path = "/skills/{name}/freeze", responses((status = 200, description = "The skill now", body = Change)))]
async fn freeze_skill(Caller { engine, user }: Caller, Path(name): Path<String>) -> Reply<Change> {
    Ok(Json(manage::set_frozen(&engine, user, &name, true).await?))
}

/// Let a frozen skill learn from the evidence that has waited
#[utoipa::path(post, path = "/skills/{name}/unfreeze", responses((status = 200, description = "The skill now", body = Change)))]
async fn unfreeze_skill(Caller { engine, user }: Caller, Path(name): Path<String>) -> Reply<Change> {
    Ok(Json(manage::set_frozen(&engine, user, &name, false).await?))
}

/// Serve an earlier version again, as a new one. It may be named by number, tag or commit id
#[utoipa::path(post, path = "/skills/{name}/rollback/{version}", responses((status = 200, description = "The skill now", body = Change)))]
async fn roll_back_skill(
    Caller { engine, user }: Caller,
    Path((name, version)): Path<(String, String)>,
) -> Reply<Change> {
    Ok(Json(edit::roll_back(&engine, user, &name, &version).await?))
}

/// Serve the candidate that is on trial
#[utoipa::path(post, path = "/skills/{name}/promote", responses((status = 200, description = "The skill now", body = Change)))]
async fn promote_skill(Caller { engine, user }: Caller, Path(name): Path<String>) -> Reply<Change> {
    Ok(Json(trials::settle_by_hand(&engine, user, &name, Verdict::Promoted).await?))
}

/// Turn down the candidate that is on trial
#[utoipa::path(post, path = "/skills/{name}/reject", responses((status = 200, description = "The skill now", body = Change)))]
async fn reject_skill(Caller { engine, user }: Caller, Path(name): Path<String>) -> Reply<Change> {
    Ok(Json(trials::settle_by_hand(&engine, user, &name, Verdict::Rejected).await?))
}

/// Fold a skill into another
#[utoipa::path(post, path = "/skills/{name}/merge", request_body = Merge, responses((status = 200, description = "The skill now", body = Change)))]
async fn merge_skill(
    Caller { engine, user }: Caller,
    Path(name): Path<String>,
    Body(body): Body<Merge>,
) -> Reply<Change> {
    Ok(Json(manage::merge(&engine, user, &name, &body.into).await?))
}

/// List the snapshots that the nights took of the library, newest first
#[utoipa::path(get, path = "/snapshots", params(Paging), responses((status = 200, description = "A page", body = Page<Snapshot>)))]
async fn list_snapshots(Caller { engine, user }: Caller, window: Window) -> Reply<Page<Snapshot>> {
    Ok(Json(snapshots::list(&engine, user, &window).await?))
}

#[derive(Deserialize, ToSchema)]
struct RollBack {
    /// A snapshot's name, a time in RFC 3339, or a date, which means its end.
    #[schema(example = "2027-01-31")]
    to: String,
}

/// Serve every skill as it was, as new versions
#[utoipa::path(post, path = "/rollback", request_body = RollBack, responses((status = 200, description = "What changed", body = Undone)))]
async fn roll_back_library(Caller { engine, user }: Caller, Body(body): Body<RollBack>) -> Reply<Undone> {
    Ok(Json(snapshots::roll_back_all(&engine, user, &body.to).await?))
}
