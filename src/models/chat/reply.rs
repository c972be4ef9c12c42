//! Finds the answer in what a model wrote.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Map, Value};

use crate::models::meter::Usage;

pub struct Completion {
    pub text: String,
    pub ending: Ending,
    /// `None` when the service did not say.
    pub usage: Option<Usage>,
}

pub enum Ending {
    Finished,
    OutOfRoom,
    Refused,
    Interrupted,
}

/// The text in a message's content, which is a string, null or a list of parts.
pub fn text_of(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

/// What follows the thinking, or `None` when nothing does.
pub fn after_thinking(text: &str) -> Option<&str> {
    let text = text.trim();
    let answer = match text.split_once("</think>") {
        // The answer came first, and the tag is something that it quotes.
        _ if text.starts_with(['{', '`']) => text,
        // Some chat templates write the opening tag themselves, so it may be missing.
        Some((_, answer)) => answer.trim(),
        None if text.starts_with("<think>") => "",
        None => text,
    };
    (!answer.is_empty()).then_some(answer)
}

/// Reads a `T` from bare JSON, or from JSON among fences and prose. The error is written for the model.
pub fn parse<T: DeserializeOwned>(text: &str, schema: &Value) -> Result<T, String> {
    let object = match serde_json::from_str(text) {
        Ok(object) => object,
        Err(error) => embedded_object(text, schema).ok_or_else(|| format!("it is not one JSON object ({error})"))?,
    };
    T::deserialize(Value::Object(object)).map_err(|error| format!("it does not follow the schema ({error})"))
}

/// Whether a service that enforced the schema could not have sent this.
pub fn ignores_schema(text: &str, schema: &Value) -> bool {
    let reply: Value = serde_json::from_str(text).unwrap_or_default();
    schema["properties"].as_object().is_some_and(|fields| fields.keys().any(|field| reply.get(field).is_none()))
}

/// The longest object with one of the schema's fields. Without that condition, a stray `{}` or a fragment of a
/// broken answer would pass for a `T` whose fields all have defaults.
fn embedded_object(text: &str, schema: &Value) -> Option<Map<String, Value>> {
    let (mut rest, mut best) = (text.as_bytes(), None::<(usize, Map<String, Value>)>);
    while let Some(start) = rest.iter().position(|&byte| byte == b'{') {
        let candidate = &rest[start..];
        let mut unread = candidate;
        let parsed = Map::deserialize(&mut Deserializer::from_reader(&mut unread));
        let length = candidate.len() - unread.len();
        // Going on from the last byte read keeps the search linear. That byte may open the real answer.
        rest = &candidate[(length - 1).max(1)..];
        if let Ok(object) = parsed
            && object.keys().any(|key| schema["properties"].get(key).is_some())
            && best.as_ref().is_none_or(|(longest, _)| length >= *longest)
        {
            best = Some((length, object));
        }
    }
    best.map(|(_, object)| object)
}
