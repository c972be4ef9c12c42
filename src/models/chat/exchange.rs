//! The calls behind one question, and the allowances that keep their number bounded.

use serde_json::Value;

use super::dialect::{Dialect, Format};
use super::reply::{self, Completion, Ending};
use super::{ASSUMED_CONTEXT_TOKENS, Chat, Prompt, anthropic, openai};
use crate::domain::error::{Error, Result};
use crate::domain::settings::ModelApi;
use crate::models::meter::{Meter, Usage, estimate_tokens};
use crate::models::service::{Reason, Rejection, Retries};

/// Enough for a reasoning model to finish a thought, and no more than hosted models commonly allow.
const ROOMY_REPLY_TOKENS: usize = 8192;
const LONGEST_OBJECTION: usize = 2000;

pub struct Exchange<'a> {
    chat: &'a Chat,
    meter: &'a dyn Meter,
    /// Grows with a repair or more room.
    prompt: Prompt,
    /// Null for a reply in plain text.
    schema: &'a Value,
    dialect: Dialect,
    context_tokens: usize,
    retries: Retries,
    was_given_room: bool,
    pub may_be_cut: bool,
}

impl<'a> Exchange<'a> {
    pub async fn new(chat: &'a Chat, prompt: &Prompt, schema: &'a Value, meter: &'a dyn Meter) -> Result<Self> {
        let known_context = chat.known_context_tokens().await;
        let mut dialect = *chat.dialect();
        // Ollama turns the schema into a grammar, so the model never reads what the fields mean.
        dialect.hides_schema |= chat.is_ollama().await;
        let exchange = Self {
            chat,
            meter,
            prompt: prompt.clone(),
            schema,
            dialect,
            context_tokens: known_context.unwrap_or(ASSUMED_CONTEXT_TOKENS),
            retries: Retries::default(),
            was_given_room: false,
            may_be_cut: false,
        };
        // Some services cut a long prompt without a word, and answer about what is left.
        if let Some(tokens) = known_context
            && exchange.free_tokens() == 0
        {
            return Err(Error::too_large(format!("the prompt does not fit in the model's {tokens} tokens"))
                .with_hint("If the model holds more, set model.context_tokens."));
        }
        Ok(exchange)
    }

    /// The text of a finished reply, without the thinking before it.
    pub async fn answer(&mut self) -> Result<String> {
        loop {
            let Completion { text, ending, .. } = self.complete().await?;
            match (ending, reply::after_thinking(&text)) {
                (Ending::Refused, _) => return Err(Error::invalid("the model declined to answer, or was filtered")),
                (Ending::Interrupted, _) => return Err(Error::unavailable("the model service gave up half way")),
                (Ending::Finished, Some(text)) => return Ok(text.to_owned()),
                (Ending::OutOfRoom, Some(text)) if self.may_be_cut => return Ok(text.to_owned()),
                (Ending::Finished, None) | (Ending::OutOfRoom, _) => self.give_room()?,
            }
        }
    }

    /// Adds what was wrong with `reply` to the question. It stays one message, as Ollama drops the oldest first.
    pub fn object(&mut self, reply: &str, objection: &str) {
        self.dialect.hides_schema |= reply::ignores_schema(reply, self.schema);
        let objection = &objection[..objection.floor_char_boundary(LONGEST_OBJECTION)];
        let request = format!("\n\nYour last reply was rejected: {objection}\nWrite the whole reply again, corrected.");
        let quoted = format!("\n\nYour last reply:\n{reply}");
        if estimate_tokens(&quoted) + estimate_tokens(&request) + self.prompt.max_reply_tokens <= self.free_tokens() {
            self.prompt.user += &quoted;
        }
        self.prompt.user += &request;
    }

    fn give_room(&mut self) -> Result<()> {
        let before = self.prompt.max_reply_tokens;
        let wanted = if before < ROOMY_REPLY_TOKENS { ROOMY_REPLY_TOKENS } else { before.saturating_mul(2) };
        let after = wanted.min(self.free_tokens());
        if self.was_given_room || after <= before {
            return Err(Error::too_large(format!("the model did not finish its reply in {before} tokens")));
        }
        self.prompt.max_reply_tokens = after;
        self.was_given_room = true;
        Ok(())
    }

    async fn complete(&mut self) -> Result<Completion> {
        loop {
            let rejection = match self.post().await {
                Ok(completion) => {
                    // Only a dialect that has worked is kept, since a rejection may have had another cause.
                    self.chat.dialect().learn(self.dialect);
                    return Ok(completion);
                }
                Err(rejection) => rejection,
            };
            let about_limit = rejection.mentions(&["max_tokens", "max_completion_tokens"]);
            match self.dialect.adapted(self.chat.api, &rejection) {
                Some(dialect) => self.dialect = dialect,
                None if rejection.reason == Reason::Request && about_limit => {
                    let tokens = self.prompt.max_reply_tokens;
                    return Err(Error::too_large(format!("the model cannot write a reply of {tokens} tokens")));
                }
                None => return Err(rejection.error),
            }
        }
    }

    async fn post(&mut self) -> Result<Completion, Rejection> {
        let prompt = Prompt { system: self.system(), ..self.prompt.clone() };
        let (model, api) = (self.chat.model(), self.chat.api);
        let dialect =
            if self.schema.is_null() { Dialect { format: Format::Text, ..self.dialect } } else { self.dialect };
        let body = match api {
            ModelApi::OpenAi => openai::request(model, &prompt, self.schema, dialect),
            ModelApi::Anthropic => anthropic::request(model, &prompt, self.schema, dialect),
        };
        let read = match api {
            ModelApi::OpenAi => openai::completion,
            ModelApi::Anthropic => anthropic::completion,
        };
        let prompt_tokens = self.prompt_tokens() as i64;
        let count = |answer: &Value| {
            let Some(Completion { text, usage, .. }) = read(answer) else { return Usage::default() };
            usage.unwrap_or_else(|| Usage {
                prompt_tokens,
                completion_tokens: estimate_tokens(&text) as i64,
                ..Usage::default()
            })
        };
        let most = Usage { prompt_tokens, completion_tokens: prompt.max_reply_tokens as i64, cached_tokens: 0 };
        let answer = self.chat.service.post(&body, &mut self.retries, self.meter, most, count).await?;
        let no_message = || {
            Error::unavailable("the model service's answer holds no message")
                .with_hint("Check SKILLMILL_MODEL_URL, and that model.api names the API behind it.")
        };
        Ok(read(&answer).ok_or_else(no_message)?)
    }

    /// With a schema it always says "JSON", without which DashScope and OpenAI refuse their JSON modes.
    fn system(&self) -> String {
        let system = &self.prompt.system;
        if self.schema.is_null() {
            system.clone()
        } else if self.dialect.needs_schema_in_prompt() {
            format!("{system}\n\nReply with one JSON object that follows this schema:\n{}", self.schema)
        } else {
            format!("{system}\n\nReply in JSON.")
        }
    }

    fn prompt_tokens(&self) -> usize {
        estimate_tokens(&self.system()) + estimate_tokens(&self.prompt.user)
    }

    fn free_tokens(&self) -> usize {
        self.context_tokens.saturating_sub(self.prompt_tokens())
    }
}
