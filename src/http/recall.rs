//! Asking for skills before a reply.

use axum::Json;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::Api;
use super::caller::Caller;
use super::extract::Body;
use super::problem::Reply;
use crate::engine::recall::{self as engine_recall, DEFAULT_TOKENS, Recall, Setting};

pub(super) fn routes() -> OpenApiRouter<Api> {
    OpenApiRouter::new().routes(routes!(recall))
}

#[derive(Deserialize, ToSchema)]
struct RecallRequest {
    /// The user's message, as it will be submitted.
    #[schema(example = "Deploy the website to staging.")]
    text: String,
    /// Records the use, and keeps the conversation on one version. Without it, nothing is recorded.
    #[schema(min_length = 1, max_length = 256)]
    conversation_id: Option<String>,
    /// Leaves out the skills that belong to other projects.
    project: Option<String>,
    /// The most tokens that the text may take, by estimate.
    #[schema(default = 4000)]
    max_tokens: Option<u32>,
}

/// Get up to three skills that fit a message
#[utoipa::path(post, path = "/recall", request_body = RecallRequest, responses((status = 200, description = "The skills, if any fit", body = Recall)))]
async fn recall(Caller { engine, user }: Caller, Body(body): Body<RecallRequest>) -> Reply<Recall> {
    let (conversation, project) = (body.conversation_id.as_deref(), body.project.as_deref());
    let setting =
        Setting { conversation, project, max_tokens: body.max_tokens.unwrap_or(DEFAULT_TOKENS), is_urgent: true };
    Ok(Json(engine_recall::recall(&engine, user, std::slice::from_ref(&body.text), setting).await?.swap_remove(0)))
}
