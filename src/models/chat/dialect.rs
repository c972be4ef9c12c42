//! The request parameters that one service accepts, learned from what it rejects.

use crate::domain::settings::ModelApi;
use crate::models::service::{Reason, Rejection};

/// How often `adapted` can succeed: two steps down in format, and one change of the limit's name.
pub const CHANGES: usize = 3;

const FORMAT_WORDS: &[&str] =
    &["response_format", "response format", "output_config", "output format", "schema", "json_object", "json mode"];
const UNKNOWN_WORDS: &[&str] = &["unsupported", "not supported", "unknown", "unrecognized", "not permitted"];

/// How JSON is asked for, from the strictest way to the plainest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    #[default]
    Schema,
    Object,
    Text,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Dialect {
    pub format: Format,
    /// The service takes a schema but does not show it to the model.
    pub hides_schema: bool,
    /// The limit is called `max_completion_tokens`, as OpenAI's reasoning models demand.
    pub renames_limit: bool,
}

impl Dialect {
    /// The dialect to try next, if the rejection names a parameter that has an alternative.
    pub fn adapted(self, api: ModelApi, rejection: &Rejection) -> Option<Self> {
        if rejection.reason != Reason::Request {
            return None;
        }
        let wants_other_name = rejection.mentions(&["max_completion_tokens"])
            || (rejection.mentions(&["max_tokens"]) && rejection.mentions(UNKNOWN_WORDS));
        if api == ModelApi::OpenAi && !self.renames_limit && wants_other_name {
            return Some(Self { renames_limit: true, ..self });
        }
        let format = match (self.format, api) {
            (Format::Schema, ModelApi::OpenAi) => Format::Object,
            (Format::Schema | Format::Object, _) => Format::Text,
            (Format::Text, _) => return None,
        };
        rejection.mentions(FORMAT_WORDS).then_some(Self { format, ..self })
    }

    /// Takes on what another call learned. Nothing is unlearned, whichever call ends first.
    pub fn learn(&mut self, other: Self) {
        self.format = self.format.max(other.format);
        self.hides_schema |= other.hides_schema;
        self.renames_limit |= other.renames_limit;
    }

    pub fn needs_schema_in_prompt(self) -> bool {
        self.hides_schema || self.format != Format::Schema
    }
}
