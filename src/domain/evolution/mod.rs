//! `evolution.json`: what a user has said about a skill, kept apart from it so that it outlives an upgrade.

mod lessons;
mod markers;
mod stitch;
#[cfg(test)]
mod tests;
mod unstitch;

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value};

use super::error::{Error, Result};
use super::skill_document::{Files, SKILL_FILE};
use super::text::one_line;
pub use lessons::Lessons;
pub use markers::{BEGIN_MARKER, END_MARKER, marker_lines};
pub use stitch::stitch;
pub use unstitch::unstitch;

pub const EVOLUTION_FILE: &str = "evolution.json";

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Evolution {
    pub preferences: Vec<String>,
    pub constraints: Vec<String>,
    pub contexts: Vec<String>,
    pub fixes: Vec<String>,
    pub custom_prompts: String,
    /// Keys that other tools wrote.
    #[serde(flatten)]
    pub other_keys: Map<String, Value>,
}

impl Evolution {
    /// A lone string counts as a list of one, and `custom_instructions` as `custom_prompts`.
    pub fn parse(text: &str) -> Result<Self> {
        let document = serde_json::from_str(text.trim_start_matches('\u{FEFF}'));
        let document = document.map_err(|error| invalid(&format!("it is not JSON: {error}")))?;
        let Value::Object(mut keys) = document else { return Err(invalid("it is not a JSON object")) };
        let mut take = |key: &str| entries(key, keys.shift_remove(key).unwrap_or_default());
        Ok(Self {
            preferences: take("preferences")?,
            constraints: take("constraints")?,
            contexts: take("contexts")?,
            fixes: take("fixes")?,
            custom_prompts: tidy([take("custom_prompts")?, take("custom_instructions")?].concat()).join("\n\n"),
            other_keys: keys,
        })
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("every key is a string") + "\n"
    }

    /// Lists gain the entries that they lack. The prompt and unknown keys take `other`'s value, where it has one.
    pub fn merge(&mut self, other: Self) {
        for (list, added) in
            self.lists_mut().into_iter().zip([other.preferences, other.constraints, other.contexts, other.fixes])
        {
            *list = tidy(list.drain(..).chain(added));
        }
        if let Some(prompt) = tidy([other.custom_prompts]).pop() {
            self.custom_prompts = prompt;
        }
        self.other_keys.extend(other.other_keys);
    }

    /// Takes out the entries, the prompt and the unknown keys that `other` has.
    pub fn remove(&mut self, other: &Self) {
        for (list, unwanted) in self.lists_mut().into_iter().zip(other.lists()) {
            list.retain(|entry| !unwanted.contains(entry));
        }
        if self.custom_prompts == other.custom_prompts {
            self.custom_prompts.clear();
        }
        self.other_keys.retain(|key, value| other.other_keys.get(key) != Some(value));
    }

    /// What this has and `other` lacks.
    pub fn without(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        rest.remove(other);
        rest
    }

    /// The evolution of a skill. Where `evolution.json` is missing, it is read back from the block.
    pub fn of(files: &Files) -> Result<Self> {
        files.get(EVOLUTION_FILE).map_or_else(|| Ok(unstitch(&files[SKILL_FILE])), |text| Self::parse(text))
    }

    /// Stitches this into a skill, and stores it beside that unless it is stored already.
    pub fn write_to(&self, files: &mut Files) -> Result<()> {
        files.insert(SKILL_FILE.into(), stitch(&files[SKILL_FILE], self)?);
        if files.get(EVOLUTION_FILE).map_or(Ok(Self::default()), |text| Self::parse(text))? != *self {
            files.insert(EVOLUTION_FILE.into(), self.to_json());
        }
        Ok(())
    }

    /// The block is made from `evolution.json`, so a change to it since `before` lasts only if it is made there too.
    pub fn keep_block_edits(before: &str, files: &mut Files) -> Result<()> {
        let (old, new) = (unstitch(before), unstitch(&files[SKILL_FILE]));
        if old == new {
            return Ok(());
        }
        let (mut evolution, dropped) = (Self::of(files)?, old.without(&new));
        // An entry may read back from the block in another form than it is stored in.
        for (list, gone) in evolution.lists_mut().into_iter().zip(dropped.lists()) {
            list.retain(|entry| !gone.iter().any(|gone| one_line(gone) == one_line(entry)));
        }
        if !dropped.custom_prompts.is_empty() && new.custom_prompts.is_empty() {
            evolution.custom_prompts.clear();
        }
        evolution.merge(new.without(&old));
        evolution.write_to(files)
    }

    /// Whether there is nothing to put in the skill. Unknown keys do not count.
    pub fn is_empty(&self) -> bool {
        self.texts().next().is_none()
    }

    fn lists(&self) -> [&[String]; 4] {
        [&self.preferences, &self.constraints, &self.contexts, &self.fixes]
    }

    fn lists_mut(&mut self) -> [&mut Vec<String>; 4] {
        [&mut self.preferences, &mut self.constraints, &mut self.contexts, &mut self.fixes]
    }

    fn texts(&self) -> impl Iterator<Item = &String> {
        self.lists().into_iter().flatten().chain([&self.custom_prompts]).filter(|text| !text.trim().is_empty())
    }
}

fn entries(key: &str, value: Value) -> Result<Vec<String>> {
    let items = match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        single => vec![single],
    };
    let texts = items.into_iter().map(|item| match item {
        Value::String(text) => Ok(text),
        _ => Err(invalid(&format!("\"{key}\" must hold only text"))),
    });
    texts.process_results(|texts| tidy(texts))
}

fn tidy(entries: impl IntoIterator<Item = String>) -> Vec<String> {
    let trimmed = entries.into_iter().map(|entry| entry.replace('\0', "").trim().to_owned());
    trimmed.filter(|entry| !entry.is_empty()).unique().collect()
}

fn invalid(cause: &str) -> Error {
    Error::invalid(format!("{EVOLUTION_FILE} cannot be read: {cause}"))
        .with_hint(r#"write an object such as {"preferences": ["Answer in a table"]}"#)
}
