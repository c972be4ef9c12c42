//! A conversation in the one form that every reader produces.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::origin::Origin;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Conversation {
    /// The source's own id.
    pub id: String,
    pub project: Option<String>,
    pub started_at: Option<DateTime<Utc>>,
    /// Every position, such as that of a rating or of a task's start, counts these.
    pub messages: Vec<Message>,
    #[serde(skip)]
    pub origin: Origin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Anything that neither party said: system prompts and injected context.
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Message {
    pub role: Role,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    /// For a tool's output, the tool that gave it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The user's own rating of this turn, from 1 to 10.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rating: Option<u8>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct ToolCall {
    pub name: String,
    /// As the assistant wrote them: usually a JSON object.
    pub arguments: String,
}

impl Message {
    pub fn new(role: Role, text: impl Into<String>) -> Self {
        Self { role, text: text.into(), calls: Vec::new(), tool: None, rating: None }
    }

    pub fn is_user_turn(&self) -> bool {
        self.role == Role::User && !self.text.trim().is_empty()
    }
}
