//! Submitting, rating, listing and forgetting conversations, and searching their tasks.

use axum::Json;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Api;
use super::caller::Caller;
use super::extract::{Body, Paging, Path, Query};
use super::problem::{Problem, Reply};
use crate::domain::atom::TrajectoryStatus;
use crate::domain::page::{Page, Window};
use crate::engine::atoms::{self, ListedAtom};
use crate::engine::forget::{self, Forgotten};
use crate::engine::learn::live::{self, Accepted};
use crate::engine::trajectories::{self, ListedTrajectory, ShownTrajectory};
use crate::formats::from_object;

pub(super) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new()
        .routes(routes!(submit))
        .routes(routes!(feedback))
        .routes(routes!(list_trajectories))
        .routes(routes!(show_trajectory, forget_trajectory))
        .routes(routes!(search_atoms))
}

#[derive(Deserialize, ToSchema)]
struct Submit {
    #[schema(min_length = 1, max_length = 256, example = "chat-1")]
    conversation_id: String,
    /// OpenAI chat messages: the whole conversation, or only its new turns.
    #[schema(value_type = Vec<Object>, example = json!([{"role": "user", "content": "Deploy the website."}]))]
    messages: Vec<Value>,
    /// Whether the conversation is over, so that it is learned now.
    ended: Option<bool>,
    /// The position of the first message in the conversation. Without it, that is worked out from what is stored.
    offset: Option<u32>,
    project: Option<String>,
    /// When the conversation began, in RFC 3339.
    created_at: Option<String>,
    /// The texts of messages that the user rewound or edited away. A stored branch that is among them is replaced.
    abandoned: Option<Vec<String>>,
    /// Whether the messages open a conversation from a file, whose id another file may have used for another one.
    from_file: Option<bool>,
}

/// Store a conversation, to be learned when it ends, goes quiet or has gained 10 turns
#[utoipa::path(post, path = "/trajectory/submit", request_body = Submit, responses((status = 202, description = "It is durable", body = Accepted)))]
async fn submit(
    Caller { engine, user }: Caller,
    Body(body): Body<Submit>,
) -> Result<(StatusCode, Json<Accepted>), Problem> {
    let mut object = json!({"project": body.project, "created_at": body.created_at, "abandoned": body.abandoned});
    object["messages"] = body.messages.into();
    let (conversation, offset) =
        (from_object(body.conversation_id, object)?, body.offset.map(|offset| offset as usize));
    let (ended, from_file) = (body.ended == Some(true), body.from_file == Some(true));
    let accepted = live::submit_live(&engine, user, conversation, offset, ended, from_file).await?;
    Ok((StatusCode::ACCEPTED, Json(accepted)))
}

#[derive(Serialize, Deserialize, ToSchema)]
struct Feedback {
    #[schema(min_length = 1, max_length = 256, example = "chat-1")]
    conversation_id: String,
    /// The position of the rated message. By default, the last one stored.
    message: Option<u32>,
    #[schema(minimum = 1, maximum = 10)]
    rating: u8,
}

/// Rate a turn. The rating replaces the inferred score of its task
#[utoipa::path(post, path = "/feedback", request_body = Feedback, responses((status = 200, description = "The rating", body = Feedback)))]
async fn feedback(Caller { engine, user }: Caller, Body(body): Body<Feedback>) -> Reply<Feedback> {
    let position = live::rate(&engine, user, &body.conversation_id, body.message, body.rating).await?;
    Ok(Json(Feedback { message: Some(position as u32), ..body }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct TrajectoryFilter {
    status: Option<TrajectoryStatus>,
    project: Option<String>,
}

/// List conversations, newest first
#[utoipa::path(get, path = "/trajectories", params(TrajectoryFilter, Paging), responses((status = 200, description = "A page", body = Page<ListedTrajectory>)))]
async fn list_trajectories(
    Caller { engine, user }: Caller,
    Query(filter): Query<TrajectoryFilter>,
    window: Window,
) -> Reply<Page<ListedTrajectory>> {
    Ok(Json(trajectories::list(&engine, user, filter.status, filter.project.as_deref(), &window).await?))
}

/// Show a conversation, with its tasks and the skills that they fed
#[utoipa::path(get, path = "/trajectories/{conversation_id}", responses((status = 200, description = "As stored, without secrets", body = ShownTrajectory)))]
async fn show_trajectory(
    Caller { engine, user }: Caller,
    Path(conversation_id): Path<String>,
) -> Reply<ShownTrajectory> {
    Ok(Json(trajectories::show(&engine, user, &conversation_id).await?))
}

/// Forget a conversation, and every line that rests on it alone
#[utoipa::path(delete, path = "/trajectories/{conversation_id}", responses((status = 200, description = "What was erased", body = Forgotten)))]
async fn forget_trajectory(Caller { engine, user }: Caller, Path(conversation_id): Path<String>) -> Reply<Forgotten> {
    Ok(Json(forget::forget(&engine, user, &conversation_id).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Search {
    #[param(min_length = 1, example = "deploy")]
    q: String,
}

/// Find tasks by meaning and by words, best first
#[utoipa::path(get, path = "/atoms/search", params(Search, Paging), responses((status = 200, description = "A page of the best 200", body = Page<ListedAtom>)))]
async fn search_atoms(
    Caller { engine, user }: Caller,
    Query(search): Query<Search>,
    window: Window,
) -> Reply<Page<ListedAtom>> {
    let wanted = i64::from(window.offset()?).saturating_add(window.rows().unwrap_or(i64::MAX)).min(200);
    Ok(Json(window.slice(atoms::search(&engine, user, &search.q, wanted as usize).await?)?))
}
