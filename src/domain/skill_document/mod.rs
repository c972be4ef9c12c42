//! `SKILL.md`: read as people write it, and written as the Agent Skills standard asks.

mod bytes;
mod frontmatter;
mod name;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_yaml::{Mapping, Value};

use super::error::Result;
use super::text::one_line;
use super::yaml;
pub use bytes::{decoded, from_bytes, is_executable, legible, to_bytes};
pub use frontmatter::MAX_FRONTMATTER_BYTES;
pub use name::{is_valid_name, slug};

/// The text of each file, by its path in the skill's folder.
pub type Files = BTreeMap<String, String>;

pub const SKILL_FILE: &str = "SKILL.md";
pub const MAX_DESCRIPTION_CHARS: usize = 1024;
const MAX_COMPATIBILITY_CHARS: usize = 500;
const MAX_METADATA_KEY_CHARS: usize = 64;
const OPTIONAL_KEYS: [&str; 3] = ["license", "compatibility", "allowed-tools"];
const AGENTS_KEYS: [&str; 7] =
    ["disable-model-invocation", "argument-hint", "user-invocable", "model", "context", "agent", "hooks"];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SkillDocument {
    pub name: String,
    pub description: String,
    pub metadata: BTreeMap<String, String>,
    /// Every byte after the line that closes the frontmatter.
    pub body: String,
    /// The other keys of the frontmatter, in their order.
    pub other_keys: Mapping,
    /// The lists and maps under `metadata`, which the standard forbids and some agents need.
    pub nested_metadata: Mapping,
}

impl SkillDocument {
    /// A valid document from any text. An invalid name becomes its slug, and a blank description the name.
    pub fn new(
        name: impl Into<String>,
        description: impl Into<String>,
        metadata: BTreeMap<String, String>,
        body: impl Into<String>,
    ) -> Self {
        let name = name.into();
        let name = if is_valid_name(&name) { name } else { slug(&name) };
        let description = safe_line(&description.into(), MAX_DESCRIPTION_CHARS);
        let description = if description.is_empty() { name.replace('-', " ") } else { description };
        let metadata = metadata
            .iter()
            .map(|(key, value)| (safe_line(key, MAX_METADATA_KEY_CHARS), safe_line(value, MAX_DESCRIPTION_CHARS)))
            .filter(|(key, _)| !key.is_empty())
            .collect();
        Self { name, description, metadata, body: body.into(), ..Self::default() }
    }

    /// A missing name, description or frontmatter is no error here: the field is empty, and `problems` says so.
    pub fn parse(text: &str) -> Result<Self> {
        let (yaml, body) = frontmatter::split(text)?;
        let mut other_keys = frontmatter::parse(yaml)?;
        let mut text_of = |key: &str| other_keys.shift_remove(key).as_ref().and_then(scalar_text).unwrap_or_default();
        let (name, description) = (text_of("name").trim().into(), text_of("description").trim().into());
        let mut document = Self { name, description, body: body.into(), ..Self::default() };
        match other_keys.shift_remove("metadata") {
            Some(Value::Mapping(entries)) => {
                entries.into_iter().for_each(|(key, value)| match scalar_text(&key).zip(scalar_text(&value)) {
                    Some(entry) => document.metadata.extend([entry]),
                    None => document.nested_metadata.extend([(key, value)]),
                })
            }
            None | Some(Value::Null) => {}
            Some(unnamed) => document.nested_metadata.extend([("value".into(), unnamed)]),
        }
        Ok(Self { other_keys, ..document })
    }

    pub fn render(&self) -> String {
        format!("---\n{}---\n{}", self.frontmatter(), self.body)
    }

    /// `text` as an agent can load it, with its body untouched. Frontmatter that needs no mending is kept as written.
    pub fn mended(text: &str, folder: &str) -> Result<String> {
        let (written, (yaml, _)) = (Self::parse(text)?, frontmatter::split(text)?);
        let mut document = written.clone();
        if !is_valid_name(&document.name) {
            document.name = if is_valid_name(folder) {
                folder.into()
            } else {
                slug(if written.name.is_empty() { folder } else { &written.name })
            };
        }
        if document.description.is_empty() || document.description.chars().count() > MAX_DESCRIPTION_CHARS {
            let is_prose = |line: &&str| line.starts_with(char::is_alphanumeric);
            let opening = document.description.lines().chain(document.body.lines()).skip_while(|line| !is_prose(line));
            let opening = if written.description.is_empty() {
                opening.take_while(|line| !line.trim().is_empty()).join(" ")
            } else {
                written.description.clone()
            };
            document.description = Self::new(&document.name, opening, BTreeMap::new(), "").description;
        }
        let strictly = yaml::read::<Mapping>(yaml).unwrap_or_default();
        let reads_as = |key: &str, value: &str| strictly.get(key).and_then(Value::as_str).map(str::trim) == Some(value);
        let text = text.trim_start_matches('\u{FEFF}');
        let is_sound = text.starts_with("---")
            && reads_as("name", &document.name)
            && reads_as("description", &document.description);
        Ok(if is_sound { text.into() } else { document.render() })
    }

    /// Why no agent could load the document. Keys that only its own agent knows are no such reason.
    pub fn faults(&self) -> Vec<String> {
        let is_too_long = self.description.chars().count() > MAX_DESCRIPTION_CHARS;
        let faults = [
            (!is_valid_name(&self.name), "the name must be 1-64 lowercase letters, digits and single hyphens".into()),
            (self.description.trim().is_empty(), "the description is missing".into()),
            (is_too_long, format!("the description is longer than {MAX_DESCRIPTION_CHARS} characters")),
        ];
        faults.into_iter().filter_map(|(holds, fault)| holds.then_some(fault)).collect()
    }

    /// How the document breaks the Agent Skills rules. Empty when it is valid.
    pub fn problems(&self) -> Vec<String> {
        let mut problems = self.faults();
        let mut require = |holds: bool, problem: &str| problems.extend((!holds).then(|| problem.to_owned()));
        require(!self.description.contains(['<', '>']), "the description must not hold < or >");
        require(
            self.other_keys.get("compatibility").is_none_or(|value| {
                scalar_text(value).is_some_and(|text| text.chars().count() <= MAX_COMPATIBILITY_CHARS)
            }),
            &format!("compatibility must be text of at most {MAX_COMPATIBILITY_CHARS} characters"),
        );
        require(self.nested_metadata.is_empty(), "the values in metadata must be text, not lists or maps");
        require(
            self.frontmatter().len() <= MAX_FRONTMATTER_BYTES,
            &format!("the frontmatter is larger than {} KB", MAX_FRONTMATTER_BYTES >> 10),
        );
        for key in self.other_keys.keys().filter_map(Value::as_str) {
            let advice = match AGENTS_KEYS.contains(&key) {
                true => {
                    "Claude Code reads it only there, so keep it in your own copy and leave it out of one to package"
                }
                false => "move it to metadata, unless your agent reads it",
            };
            require(OPTIONAL_KEYS.contains(&key), &format!("the key \"{key}\" is not standard; {advice}"));
        }
        problems
    }

    fn frontmatter(&self) -> String {
        let text_entry = |key: &str, value: &str| (Value::from(key), Value::from(value));
        let mut keys =
            Mapping::from_iter([text_entry("name", &self.name), text_entry("description", &self.description)]);
        keys.extend(self.other_keys.clone());
        let mut metadata = self.nested_metadata.clone();
        metadata.extend(self.metadata.iter().map(|(key, value)| text_entry(key, value)));
        if !metadata.is_empty() {
            keys.insert("metadata".into(), metadata.into());
        }
        frontmatter::render(&keys)
    }
}

/// The text of a `SKILL.md`, with its frontmatter written anew if only a forgiving parser could read it.
pub fn portable(text: &str) -> Result<String> {
    let is_strict = text.starts_with("---") && yaml::is_yaml(frontmatter::split(text)?.0);
    Ok(if is_strict { text.into() } else { SkillDocument::parse(text)?.render() })
}

fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some(String::new()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Number(number) => Some(number.to_string()),
        Value::String(text) => Some(text.clone()),
        Value::Sequence(_) | Value::Mapping(_) | Value::Tagged(_) => None,
    }
}

/// One line that no agent takes for markup or for the end of the frontmatter.
fn safe_line(text: &str, max_chars: usize) -> String {
    let line = one_line(text).replace("->", "→").replace('<', "‹").replace('>', "›").replace("---", "—");
    if line.chars().count() <= max_chars { line } else { line.chars().take(max_chars - 1).chain(['…']).collect() }
}
