//! What an admin token can do for all users.

use axum::Json;
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Api;
use super::caller::Admin;
use super::extract::{Body, Paging, Path, Query};
use super::problem::Reply;
use crate::domain::page::{Page, Window};
use crate::engine::care::users::{self, Belongings};
use crate::engine::operations::jobs::{self, Affected, JobFilter, JobState, ListedJob, QueueStatus};
use crate::engine::operations::night::{self, Night};
use crate::engine::operations::usage::{self, Spending, Split};

pub(super) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(list_jobs))
        .routes(routes!(show_job))
        .routes(routes!(retry_job))
        .routes(routes!(cancel_job))
        .routes(routes!(retry_jobs))
        .routes(routes!(cancel_jobs))
        .routes(routes!(list_queues))
        .routes(routes!(pause_queue))
        .routes(routes!(resume_queue))
        .routes(routes!(list_nights))
        .routes(routes!(show_usage))
        .routes(routes!(erase_user))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct JobQuery {
    state: Option<JobState>,
    kind: Option<String>,
    user: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct UsageQuery {
    /// Today and the days before it, in UTC.
    #[param(default = 30)]
    days: Option<u16>,
    user: Option<String>,
    #[param(inline)]
    by: Option<Split>,
}

/// List jobs, newest first. Without a state, those that are done are left out
#[utoipa::path(get, path = "/admin/jobs", params(JobQuery, Paging), responses((status = 200, description = "A page", body = Page<ListedJob>)))]
async fn list_jobs(
    Admin(engine): Admin,
    Query(JobQuery { state, kind, user }): Query<JobQuery>,
    window: Window,
) -> Reply<Page<ListedJob>> {
    Ok(Json(jobs::list(&engine, &JobFilter { state, kind, user }, &window).await?))
}

/// Show a job, with its attempts and its last error
#[utoipa::path(get, path = "/admin/jobs/{id}", responses((status = 200, description = "The job", body = ListedJob)))]
async fn show_job(Admin(engine): Admin, Path(id): Path<String>) -> Reply<ListedJob> {
    Ok(Json(jobs::show(&engine, &id).await?))
}

/// Give a job a fresh start
#[utoipa::path(post, path = "/admin/jobs/{id}/retry", responses((status = 200, description = "One job", body = Affected)))]
async fn retry_job(Admin(engine): Admin, Path(id): Path<String>) -> Reply<Affected> {
    Ok(Json(jobs::retry(&engine, &id).await?))
}

/// Cancel a job that waits or has failed
#[utoipa::path(post, path = "/admin/jobs/{id}/cancel", responses((status = 200, description = "One job", body = Affected)))]
async fn cancel_job(Admin(engine): Admin, Path(id): Path<String>) -> Reply<Affected> {
    Ok(Json(jobs::cancel(&engine, &id).await?))
}

/// Retry all jobs that match. Without a state: the failed, and those that an error or a limit holds back
#[utoipa::path(post, path = "/admin/jobs/retry", request_body = JobFilter, responses((status = 200, description = "How many", body = Affected)))]
async fn retry_jobs(Admin(engine): Admin, Body(filter): Body<JobFilter>) -> Reply<Affected> {
    Ok(Json(jobs::retry_all(&engine, &filter).await?))
}

/// Cancel all jobs that match, and wait or have failed
#[utoipa::path(post, path = "/admin/jobs/cancel", request_body = JobFilter, responses((status = 200, description = "How many", body = Affected)))]
async fn cancel_jobs(Admin(engine): Admin, Body(filter): Body<JobFilter>) -> Reply<Affected> {
    Ok(Json(jobs::cancel_all(&engine, &filter).await?))
}

/// List the queues
#[utoipa::path(get, path = "/admin/queues", params(Paging), responses((status = 200, description = "A page", body = Page<QueueStatus>)))]
async fn list_queues(Admin(engine): Admin, window: Window) -> Reply<Page<QueueStatus>> {
    Ok(Json(window.slice(jobs::queues(&engine).await?)?))
}

/// Stop a queue from handing out jobs
#[utoipa::path(post, path = "/admin/queues/{kind}/pause", responses((status = 200, description = "All queues", body = Page<QueueStatus>)))]
async fn pause_queue(Admin(engine): Admin, Path(kind): Path<String>) -> Reply<Page<QueueStatus>> {
    Ok(Json(Window::default().slice(jobs::set_paused(&engine, Some(&kind), true).await?)?))
}

/// Let a paused queue go on
#[utoipa::path(post, path = "/admin/queues/{kind}/resume", responses((status = 200, description = "All queues", body = Page<QueueStatus>)))]
async fn resume_queue(Admin(engine): Admin, Path(kind): Path<String>) -> Reply<Page<QueueStatus>> {
    Ok(Json(Window::default().slice(jobs::set_paused(&engine, Some(&kind), false).await?)?))
}

/// List the nightly batches with their reports, newest first
#[utoipa::path(get, path = "/admin/nights", params(Paging), responses((status = 200, description = "A page", body = Page<Night>)))]
async fn list_nights(Admin(engine): Admin, window: Window) -> Reply<Page<Night>> {
    Ok(Json(night::list(&engine, &window).await?))
}

/// Show what was spent on model services
#[utoipa::path(get, path = "/admin/usage", params(UsageQuery, Paging), responses((status = 200, description = "A page", body = Page<Spending>)))]
async fn show_usage(
    Admin(engine): Admin,
    Query(UsageQuery { days, user, by }): Query<UsageQuery>,
    window: Window,
) -> Reply<Page<Spending>> {
    Ok(Json(window.slice(
        usage::usage(&engine, days.unwrap_or(usage::DEFAULT_DAYS), user.as_deref(), by.unwrap_or_default()).await?,
    )?))
}

/// Erase a user with all their data. This cannot be undone
#[utoipa::path(delete, path = "/admin/users/{id}", responses((status = 200, description = "What was erased", body = Belongings)))]
async fn erase_user(Admin(engine): Admin, Path(id): Path<String>) -> Reply<Belongings> {
    Ok(Json(users::erase(&engine, &id).await?))
}
