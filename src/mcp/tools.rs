//! The tools. Each parses, calls the backend and answers in words that a model can act on.

use std::path::PathBuf;

use itertools::Itertools;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::{ServerHandler, tool, tool_handler, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::domain::error::Error;
use crate::domain::evolution::Lessons;
use crate::domain::skill_document::{SKILL_FILE, is_valid_name, to_bytes};
use crate::domain::text::own_words::injected;
use crate::engine::agents::backend::Backend;
use crate::engine::recall::{DEFAULT_TOKENS, Setting};
use crate::engine::skills::evolve::{evolve_folder, folder_named};
use crate::formats::{from_object, storable};
use crate::http::problem::Problem;

#[derive(Clone)]
pub struct Tools {
    pub backend: Backend,
    /// Only when this runs on the person's own machine.
    pub skills_roots: Option<Vec<PathBuf>>,
}

#[derive(Deserialize, JsonSchema)]
struct Recall {
    /// The user's request, in their own words.
    text: String,
    /// Any id that stays the same throughout this conversation. With it, the use is recorded.
    conversation_id: Option<String>,
    /// The name of the project's folder. With it, the skills of other projects are left out.
    project: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct ReadSkill {
    name: String,
    /// A file of the skill, such as `scripts/check.sh`. By default, `SKILL.md`.
    file: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Feedback {
    conversation_id: String,
    /// The user's own verdict, from 1 (useless) to 10 (just right).
    rating: u8,
    /// The position of the rated message, from 0. By default, the last one submitted.
    message: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Submit {
    conversation_id: String,
    /// OpenAI chat messages, word for word: the whole conversation, or only its new turns.
    messages: Vec<Map<String, Value>>,
    /// False while the conversation goes on. By default, true.
    ended: Option<bool>,
    project: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Evolve {
    /// The skill that the lessons belong to.
    name: String,
    /// Lists of short sentences under `preferences`, `constraints`, `contexts` and `fixes`, and a text under `custom_prompts`.
    add: Option<Map<String, Value>>,
    /// Entries to take out, in the same form and word for word.
    remove: Option<Map<String, Value>>,
}

type Answer = Result<String, String>;

impl Tools {
    fn explain(&self, error: Error) -> String {
        match self.skills_roots {
            Some(_) => [Some(error.message), error.hint].into_iter().flatten().join(". "),
            None => Problem::from(error).detail,
        }
    }
}

#[tool_router]
impl Tools {
    #[tool(
        description = "Get up to three of the user's own skills that fit a request. Call it before starting a task, and follow them."
    )]
    async fn recall(&self, Parameters(call): Parameters<Recall>) -> Answer {
        let (conversation, project) = (call.conversation_id.as_deref(), call.project.as_deref());
        let setting =
            Setting { conversation, project, max_tokens: DEFAULT_TOKENS, is_urgent: self.skills_roots.is_none() };
        let recalled = self
            .backend
            .recall(std::slice::from_ref(&call.text), setting)
            .await
            .map_err(|error| self.explain(error))?
            .swap_remove(0);
        Ok(recalled.profile.unwrap_or_default()
            + if recalled.skills.is_empty() { "No skill fits this request." } else { &recalled.text })
    }

    #[tool(
        description = "Read one of the user's skills by name, or a script or reference that it names.",
        annotations(read_only_hint = true)
    )]
    async fn read_skill(&self, Parameters(ReadSkill { name, file }): Parameters<ReadSkill>) -> Answer {
        let skill = self.backend.skill(&name).await.map_err(|error| self.explain(error))?;
        let text = skill.files.get(file.as_deref().unwrap_or(SKILL_FILE));
        let text = text.ok_or_else(|| format!("{name} has only these files: {}", skill.files.keys().join(", ")))?;
        if to_bytes(text) != text.as_bytes() {
            return Err("that file is not text".into());
        }
        Ok(injected(&skill.name, skill.version, text))
    }

    #[tool(description = "Record how the user rated an answer. Call it only with a verdict that the user gave.")]
    async fn record_feedback(&self, Parameters(call): Parameters<Feedback>) -> Answer {
        self.backend
            .rate(&call.conversation_id, call.message, call.rating)
            .await
            .map_err(|error| self.explain(error))?;
        Ok("The rating is recorded.".into())
    }

    #[tool(description = "Submit a conversation, so that skills are learned from it.")]
    async fn submit_conversation(&self, Parameters(call): Parameters<Submit>) -> Answer {
        let submit = async {
            let object = json!({"messages": call.messages, "project": call.project}).to_string();
            let object = serde_json::from_slice(&storable(object.as_bytes())).expect("JSON stays JSON");
            self.backend.submit(from_object(call.conversation_id, object)?, call.ended != Some(false)).await
        };
        submit.await.map(|accepted| json!(accepted).to_string()).map_err(|error| self.explain(error))
    }

    #[tool(
        description = "Save lessons from this conversation into a skill, where they apply from now on. Use it for /evolve, and only for what the user said or confirmed."
    )]
    async fn evolve(&self, Parameters(Evolve { name, add, remove }): Parameters<Evolve>) -> Answer {
        let evolve = async {
            let lessons = Lessons::from_json(add.map(Value::Object), remove.map(Value::Object))?;
            // The agent reads the folder, so a lesson takes effect there at once. `sync` brings it to the library.
            match self
                .skills_roots
                .as_ref()
                .filter(|_| is_valid_name(&name))
                .and_then(|roots| folder_named(roots, &name))
            {
                Some(folder) => evolve_folder(&folder, &lessons, false),
                None => self.backend.evolve(&name, &lessons, false).await,
            }
            .map(|evolved| (evolved, lessons.warning()))
        };
        let (evolved, warning) = evolve.await.map_err(|error| self.explain(error))?;
        Ok(json!({"skill": evolved.skill, "version": evolved.version, "changed": evolved.changed, "evolution": evolved.evolution, "warning": warning}).to_string())
    }
}

#[tool_handler(
    name = "skillmill",
    instructions = "Skills learned from this user's own conversations. Call recall before you start a task."
)]
impl ServerHandler for Tools {}
