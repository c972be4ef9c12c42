//! How the user likes to work.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Api;
use super::caller::{Caller, USER_HEADER};
use super::extract::{Body, Paging, Query};
use super::problem::{Problem, Reply};
use crate::domain::page::{Page, Window};
use crate::domain::soul::facet::Entry;
use crate::domain::soul::issue::{self, IssueDraft, IssueRequest};
use crate::domain::soul::recipe::Recipe;
use crate::domain::soul::review::{self, Review, ReviewRequest};
use crate::engine::soul::arena::{self, ArenaReport, ArenaRequest};
use crate::engine::soul::evolve::{self, Pass, Passed, Proposals};
use crate::engine::soul::observe::{self, Extracted, MatrixUpdate, Session, Supplied};
use crate::engine::soul::state::{self, ShownSoul, StoredFacet};
use crate::engine::soul::versions::{self, Restored, SoulDiff, SoulVersions, Target};
use crate::engine::soul::{automatic, recipes};

pub(super) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(show_soul))
        .routes(routes!(list_facets))
        .routes(routes!(extract_facets))
        .routes(routes!(extract_session_facets))
        .routes(routes!(update_matrix))
        .routes(routes!(evolve_proposals))
        .routes(routes!(synthesize_profile))
        .routes(routes!(evolve_soul))
        .routes(routes!(evolve_recipes))
        .routes(routes!(approve))
        .routes(routes!(decline))
        .routes(routes!(evolve_arena_loop))
        .routes(routes!(list_versions))
        .routes(routes!(soul_diff))
        .routes(routes!(roll_back_soul))
        .routes(routes!(list_recipes))
        .routes(routes!(save_recipe))
        .routes(routes!(set_automatic))
        .routes(routes!(clinical_organism_review))
        .routes(routes!(route_issue_draft))
        .route_layer(axum::middleware::from_fn(name_the_user))
}

#[derive(Deserialize)]
struct Named {
    user: String,
}

/// Each operation takes a `user`. It counts as the header does, so one that disagrees with the caller is refused.
async fn name_the_user(request: Request, next: Next) -> Result<Response, Problem> {
    let (mut parts, body) = request.into_parts();
    let body = Bytes::from_request(Request::from_parts(parts.clone(), body), &()).await;
    let body = body.map_err(|refusal| Problem::new(refusal.status(), refusal.body_text()))?;
    let in_query = axum::extract::Query::try_from_uri(&parts.uri).ok().map(|query| query.0);
    for Named { user } in in_query.into_iter().chain(serde_json::from_slice(&body).ok()) {
        let user = HeaderValue::from_bytes(user.as_bytes()).ok();
        let agrees = |user: &HeaderValue| parts.headers.get(USER_HEADER).is_none_or(|named| named == user);
        let disagrees = || Problem::new(StatusCode::BAD_REQUEST, format!("`user` has to be the one in {USER_HEADER}"));
        let user = user.filter(agrees).ok_or_else(disagrees)?;
        parts.headers.entry(USER_HEADER).or_insert(user);
    }
    Ok(next.run(Request::from_parts(parts, body.into())).await)
}

#[derive(Deserialize, ToSchema)]
struct Observations {
    #[serde(flatten)]
    session: Session,
    facets: Vec<Entry>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Which {
    #[param(inline)]
    target: Option<Target>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Between {
    /// By default, the version before `to`.
    from: Option<String>,
    #[param(example = "v1_soul")]
    to: String,
}

#[derive(Deserialize, ToSchema)]
struct Tag {
    #[schema(example = "v1_soul")]
    version_tag: String,
}

#[derive(Deserialize, ToSchema)]
struct RecipeText {
    yaml: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
struct Switch {
    on: bool,
}

/// Show the matrices with their buffers and moves, what waits for approval, and the profile
#[utoipa::path(get, path = "/soul", responses((status = 200, description = "The result", body = ShownSoul)))]
async fn show_soul(Caller { engine, user }: Caller) -> Reply<ShownSoul> {
    Ok(Json(state::show(&engine, user).await?))
}

/// List the facets, newest first
#[utoipa::path(get, path = "/soul/facets", params(Paging), responses((status = 200, description = "The result", body = Page<StoredFacet>)))]
async fn list_facets(Caller { engine, user }: Caller, window: Window) -> Reply<Page<StoredFacet>> {
    Ok(Json(window.slice(state::list_facets(&engine, user).await?)?))
}

/// Take the facet of a stored conversation
#[utoipa::path(post, path = "/soul/extract-facets", request_body = Session, responses((status = 200, description = "The result", body = Extracted)))]
async fn extract_facets(Caller { engine, user }: Caller, Body(body): Body<Session>) -> Reply<Extracted> {
    Ok(Json(observe::extract(&engine, user, &body).await?))
}

/// Store a facet from the caller's own observations
#[utoipa::path(post, path = "/soul/extract-session-facets", request_body = Observations, responses((status = 200, description = "The result", body = Supplied)))]
async fn extract_session_facets(Caller { engine, user }: Caller, Body(body): Body<Observations>) -> Reply<Supplied> {
    Ok(Json(observe::supply(&engine, user, &body.session, &body.facets).await?))
}

/// Bring new facets to the matrices
#[utoipa::path(post, path = "/soul/update-matrix", responses((status = 200, description = "The result", body = MatrixUpdate)))]
async fn update_matrix(Caller { engine, user }: Caller) -> Reply<MatrixUpdate> {
    Ok(Json(observe::update_matrix(&engine, user).await?))
}

/// List the changes that a pass would make, with their evidence
#[utoipa::path(post, path = "/soul/evolve-proposals", responses((status = 200, description = "The result", body = Proposals)))]
async fn evolve_proposals(Caller { engine, user }: Caller) -> Reply<Proposals> {
    Ok(Json(evolve::proposals(&engine, user).await?))
}

/// Make the profile again
#[utoipa::path(post, path = "/soul/synthesize-profile", responses((status = 200, description = "The result", body = Passed)))]
async fn synthesize_profile(Caller { engine, user }: Caller) -> Reply<Passed> {
    Ok(Json(evolve::pass(&engine, user, Pass::Synthesise).await?))
}

/// Make the profile again if a value has moved
#[utoipa::path(post, path = "/soul/evolve-soul", responses((status = 200, description = "The result", body = Passed)))]
async fn evolve_soul(Caller { engine, user }: Caller) -> Reply<Passed> {
    Ok(Json(evolve::pass(&engine, user, Pass::Soul).await?))
}

/// Change the recipes as the facets ask
#[utoipa::path(post, path = "/soul/evolve-recipes", responses((status = 200, description = "The result", body = Passed)))]
async fn evolve_recipes(Caller { engine, user }: Caller) -> Reply<Passed> {
    Ok(Json(evolve::pass(&engine, user, Pass::Recipes).await?))
}

/// Serve the drift that waits for approval
#[utoipa::path(post, path = "/soul/approve", responses((status = 200, description = "The result", body = Passed)))]
async fn approve(Caller { engine, user }: Caller) -> Reply<Passed> {
    Ok(Json(evolve::decide(&engine, user, true).await?))
}

/// Turn down the drift that waits for approval
#[utoipa::path(post, path = "/soul/decline", responses((status = 200, description = "The result", body = Passed)))]
async fn decline(Caller { engine, user }: Caller) -> Reply<Passed> {
    Ok(Json(evolve::decide(&engine, user, false).await?))
}

/// Compare the current profile with proposals. It only suggests
#[utoipa::path(post, path = "/soul/evolve-arena-loop", request_body = ArenaRequest, responses((status = 200, description = "The result", body = ArenaReport)))]
async fn evolve_arena_loop(Caller { engine, user }: Caller, Body(body): Body<ArenaRequest>) -> Reply<ArenaReport> {
    Ok(Json(arena::run(&engine, user, body).await?))
}

/// List the snapshots, newest first
#[utoipa::path(get, path = "/soul/list-versions", params(Which), responses((status = 200, description = "The result", body = SoulVersions)))]
async fn list_versions(Caller { engine, user }: Caller, Query(which): Query<Which>) -> Reply<SoulVersions> {
    Ok(Json(versions::list(&engine, user, which.target.unwrap_or(Target::All)).await?))
}

/// Compare two snapshots
#[utoipa::path(get, path = "/soul/diff", params(Between), responses((status = 200, description = "The result", body = SoulDiff)))]
async fn soul_diff(Caller { engine, user }: Caller, Query(Between { from, to }): Query<Between>) -> Reply<SoulDiff> {
    Ok(Json(versions::diff(&engine, user, from.as_deref(), &to).await?))
}

/// Restore a snapshot, as a new one
#[utoipa::path(post, path = "/soul/rollback", request_body = Tag, responses((status = 200, description = "The result", body = Restored)))]
async fn roll_back_soul(Caller { engine, user }: Caller, Body(body): Body<Tag>) -> Reply<Restored> {
    Ok(Json(versions::roll_back(&engine, user, &body.version_tag).await?))
}

/// List the recipes
#[utoipa::path(get, path = "/soul/recipes", params(Paging), responses((status = 200, description = "The result", body = Page<Recipe>)))]
async fn list_recipes(Caller { engine, user }: Caller, window: Window) -> Reply<Page<Recipe>> {
    Ok(Json(window.slice(recipes::list(&engine, user).await?)?))
}

/// Add a recipe, or replace the one with its name
#[utoipa::path(post, path = "/soul/save-recipe", request_body = RecipeText, responses((status = 200, description = "The result", body = Recipe)))]
async fn save_recipe(Caller { engine, user }: Caller, Body(body): Body<RecipeText>) -> Reply<Recipe> {
    Ok(Json(recipes::save(&engine, user, &body.yaml).await?))
}

/// Say whether the night may observe by itself
#[utoipa::path(put, path = "/soul/automatic", request_body = Switch, responses((status = 200, description = "The result", body = Switch)))]
async fn set_automatic(Caller { engine, user }: Caller, Body(body): Body<Switch>) -> Reply<Switch> {
    Ok(Json(automatic::set_automatic(&engine, user, body.on).await.map(|()| body)?))
}

/// Validate the rows of a clinical review, and set their close gates
#[utoipa::path(post, path = "/soul/clinical-organism-review", request_body = ReviewRequest, responses((status = 200, description = "The result", body = Review)))]
async fn clinical_organism_review(_: Caller, Body(body): Body<ReviewRequest>) -> Reply<Review> {
    Ok(Json(review::review(body)?))
}

/// Draft an issue for the repository that a finding belongs to. It creates nothing
#[utoipa::path(post, path = "/soul/route-issue-draft", request_body = IssueRequest, responses((status = 200, description = "The result", body = IssueDraft)))]
async fn route_issue_draft(_: Caller, Body(body): Body<IssueRequest>) -> Reply<IssueDraft> {
    Ok(Json(issue::route(body)?))
}
