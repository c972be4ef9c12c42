//! The release gate for stored skills. No route takes a runner: jobs always use the model.

use std::sync::Arc;

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Api;
use super::caller::Caller;
use super::extract::{Body, Paging, Path, Query};
use super::problem::{Problem, Reply};
use crate::domain::error::Error;
use crate::domain::gate::findings::SkillFinding;
use crate::domain::gate::results::Results;
use crate::domain::gate::ruling::Ruling;
use crate::domain::gate::skill_creator::Evals;
use crate::domain::gate::suite::Suite;
use crate::domain::gate::summary::Figures;
use crate::domain::page::{Page, Window};
use crate::engine::Engine;
use crate::engine::gate::jobs::{self, EvalJob, Order};
use crate::engine::gate::options::{GenerateOptions, RunOptions};
use crate::engine::gate::release::{self, RegistryEntry};
use crate::engine::gate::stored::{self, StoredSkill};
use crate::engine::gate::{Bench, Estimate, Shelf, report, run};
use crate::formats::sarif::sarif;

pub(super) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(get_suite, put_suite))
        .routes(routes!(export_suite))
        .routes(routes!(generate_evals))
        .routes(routes!(run_evals))
        .routes(routes!(estimate_evals))
        .routes(routes!(list_eval_jobs))
        .routes(routes!(get_eval_results))
        .routes(routes!(get_eval_report))
        .routes(routes!(scan_skill))
        .routes(routes!(scan_skill_as_sarif))
        .routes(routes!(accept_finding))
        .routes(routes!(gate_skill))
        .routes(routes!(package_skill))
        .routes(routes!(get_registry))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
struct Named {
    name: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Version {
    /// Left out, the version that is served.
    version: Option<i32>,
}

/// The caller's skill that the path names.
struct Subject {
    engine: Arc<Engine>,
    skill: StoredSkill,
}

impl FromRequestParts<Api> for Subject {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, Problem> {
        let Caller { engine, user } = Caller::from_request_parts(parts, api).await?;
        let Path(Named { name }) = Path::from_request_parts(parts, api).await?;
        let Query(Version { version }) = Query::from_request_parts(parts, api).await?;
        Ok(Self { skill: stored::find(&engine, user, &name, version).await?, engine })
    }
}

impl Subject {
    fn shelf(&self) -> Shelf<'_> {
        Shelf::Stored(&self.engine, self.skill.clone())
    }

    async fn order(&self, order: Order) -> Queued {
        Ok((StatusCode::ACCEPTED, Json(jobs::order(&self.engine, &self.skill, order).await?)))
    }
}

type Queued = Result<(StatusCode, Json<Vec<EvalJob>>), Problem>;

/// Get a skill's eval suite
#[utoipa::path(get, path = "/skills/{name}/evals", params(Named, Version), responses((status = 200, description = "The suite", body = Suite)))]
async fn get_suite(subject: Subject) -> Reply<Suite> {
    Ok(Json(subject.shelf().require_suite().await?))
}

/// Replace a skill's eval suite. The body may also be skill-creator's evals.json
#[utoipa::path(put, path = "/skills/{name}/evals", params(Named), request_body = Suite, responses((status = 200, description = "The suite", body = Suite)))]
async fn put_suite(subject: Subject, Body(suite): Body<Value>) -> Reply<Suite> {
    Ok(Json(subject.shelf().import_suite("the suite", suite.to_string().as_bytes()).await?))
}

/// Get a skill's eval suite as skill-creator's evals.json
#[utoipa::path(get, path = "/skills/{name}/evals/export", params(Named, Version), responses((status = 200, description = "The suite", body = Object)))]
async fn export_suite(subject: Subject) -> Reply<Evals> {
    Ok(Json(Evals::of(&subject.skill.name, &subject.shelf().require_suite().await?)))
}

/// Queue a job that writes the cases that the suite lacks
#[utoipa::path(post, path = "/skills/{name}/evals/generate", params(Named, Version), request_body = GenerateOptions, responses((status = 202, description = "The skill's jobs", body = [EvalJob])))]
async fn generate_evals(subject: Subject, Body(options): Body<GenerateOptions>) -> Queued {
    subject.order(Order::Generate(options)).await
}

/// Queue a job that runs the suite. It waits for one that is writing cases
#[utoipa::path(post, path = "/skills/{name}/evals/run", params(Named, Version), request_body = RunOptions, responses((status = 202, description = "The skill's jobs", body = [EvalJob])))]
async fn run_evals(subject: Subject, Body(options): Body<RunOptions>) -> Queued {
    subject.order(Order::Run(options)).await
}

/// Say what a run would cost, without a call
#[utoipa::path(post, path = "/skills/{name}/evals/estimate", params(Named, Version), request_body = RunOptions, responses((status = 200, description = "The estimate", body = Estimate)))]
async fn estimate_evals(subject: Subject, Body(options): Body<RunOptions>) -> Reply<Estimate> {
    options.validate()?;
    Ok(Json(run::estimate(&Bench::of(&subject.engine, None), &subject.shelf(), options).await?))
}

/// Get the latest job that generates, and the latest that runs
#[utoipa::path(get, path = "/skills/{name}/evals/jobs", params(Named), responses((status = 200, description = "The skill's jobs", body = [EvalJob])))]
async fn list_eval_jobs(Subject { engine, skill }: Subject) -> Reply<Vec<EvalJob>> {
    Ok(Json(jobs::list(&engine, &skill).await?))
}

#[derive(Serialize, ToSchema)]
struct Evaluated {
    figures: Figures,
    results: Results,
}

/// Get a version's latest results, with every output
#[utoipa::path(get, path = "/skills/{name}/evals/results", params(Named, Version), responses((status = 200, description = "The results", body = Evaluated)))]
async fn get_eval_results(subject: Subject) -> Reply<Evaluated> {
    let shelf = subject.shelf();
    let digest = shelf.bundle().await?.digest();
    let results = shelf.results().await?.filter(|results| results.basis.skill == digest);
    let results = results.ok_or_else(|| Error::not_found("this version has no results"))?;
    Ok(Json(Evaluated { figures: Figures::of(&results), results }))
}

/// Get the results as one HTML page
#[utoipa::path(get, path = "/skills/{name}/evals/report", params(Named, Version), responses((status = 200, description = "The page", body = String, content_type = "text/html")))]
async fn get_eval_report(subject: Subject) -> Result<Html<String>, Problem> {
    Ok(Html(report::report(&Bench::of(&subject.engine, None), &[subject.shelf()]).await?))
}

/// Scan a skill
#[utoipa::path(get, path = "/skills/{name}/scan", params(Named, Version), responses((status = 200, description = "The findings", body = [SkillFinding])))]
async fn scan_skill(subject: Subject) -> Reply<Vec<SkillFinding>> {
    Ok(Json(release::scan(&[subject.shelf()]).await?.concat()))
}

/// Scan a skill, and get the findings as SARIF
#[utoipa::path(get, path = "/skills/{name}/scan/sarif", params(Named, Version), responses((status = 200, description = "A SARIF 2.1.0 log", body = Object)))]
async fn scan_skill_as_sarif(subject: Subject) -> Reply<Value> {
    let findings = release::scan(&[subject.shelf()]).await?.concat();
    Ok(Json(sarif(findings.iter().map(|found| (found.skill.as_str(), found)))))
}

#[derive(Deserialize, ToSchema)]
struct Accept {
    /// The finding's.
    id: String,
    reason: String,
}

/// Accept a finding, for as long as its line stays the same
#[utoipa::path(post, path = "/skills/{name}/scan/accept", params(Named, Version), request_body = Accept, responses((status = 200, description = "The finding", body = SkillFinding)))]
async fn accept_finding(subject: Subject, Body(body): Body<Accept>) -> Reply<SkillFinding> {
    Ok(Json(release::accept(&[subject.shelf()], &body.id, &body.reason).await?))
}

/// Rule on a skill, and record the ruling
#[utoipa::path(post, path = "/skills/{name}/gate", params(Named, Version), responses((status = 200, description = "The ruling", body = Ruling)))]
async fn gate_skill(subject: Subject) -> Reply<Ruling> {
    Ok(Json(release::gate(&Bench::of(&subject.engine, None), &[subject.shelf()]).await?.remove(0)))
}

/// Release a skill as a .skill file. A blocked skill is refused with 409
#[utoipa::path(post, path = "/skills/{name}/package", params(Named, Version), responses((status = 200, description = "The package", content_type = "application/zip")))]
async fn package_skill(subject: Subject) -> Result<impl IntoResponse, Problem> {
    let shelf = subject.shelf();
    let (status, package) = release::package(&Bench::of(&subject.engine, None), &shelf).await?;
    shelf.note_release(status, &package).await?;
    let disposition = format!("attachment; filename=\"{}.skill\"", subject.skill.name);
    Ok(([(header::CONTENT_TYPE, "application/zip".into()), (header::CONTENT_DISPOSITION, disposition)], package))
}

/// List the served skills by name, each with its status and figures
#[utoipa::path(get, path = "/registry", params(Paging), responses((status = 200, description = "A page", body = Page<RegistryEntry>)))]
async fn get_registry(Caller { engine, user }: Caller, window: Window) -> Reply<Page<RegistryEntry>> {
    let Page { items, next_cursor } = stored::list(&engine, user, &window).await?;
    let shelves = Vec::from_iter(items.into_iter().map(|skill| Shelf::Stored(&engine, skill)));
    Ok(Json(Page { items: release::registry(&Bench::of(&engine, None), &shelves).await?, next_cursor }))
}
