//! Puts a case to the model, with or without a skill.

use itertools::Itertools;

use crate::domain::error::{Error, Result};
use crate::domain::gate::bundle::{Bundle, File};
use crate::domain::gate::suite::Case;
use crate::domain::skill_document::SKILL_FILE;
use crate::domain::text::fence::fence_for;
use crate::models::chat::{Chat, Prompt};
use crate::models::meter::{Meter, estimate_tokens};

const MOST_OUTPUT_TOKENS: usize = 4096;

/// What one run is given.
pub struct Task<'a> {
    pub case: &'a Case,
    pub inputs: Vec<(&'a str, &'a File)>,
    /// Nothing for vanilla.
    pub skill: Option<&'a Bundle>,
}

impl Task<'_> {
    /// The prompt, with the input files that are text.
    pub fn request(&self) -> String {
        let files = self.inputs.iter().filter_map(|(path, file)| Some(enclosed(path, file.text()?)));
        [self.case.prompt.clone()].into_iter().chain(files).join("\n\n")
    }

    /// A model cannot open files, so the skill's other texts come along while they fit in half of its context.
    pub fn prompt(&self, context_tokens: usize, cut_at: Option<usize>) -> Result<Prompt> {
        let mut system = Vec::new();
        if let Some(skill) = self.skill {
            system.push(format!(
                "Follow this skill where it applies.\n\n{}",
                enclosed(SKILL_FILE, skill.instructions()?)
            ));
            let mut room = (context_tokens / 2).saturating_sub(estimate_tokens(&system[0]));
            let others = skill.shipped().filter(|(path, _)| *path != SKILL_FILE);
            for text in others.filter_map(|(path, file)| Some(enclosed(path, file.text()?))) {
                if let Some(left) = room.checked_sub(estimate_tokens(&text)) {
                    room = left;
                    system.push(text);
                }
            }
        }
        let role = Some(self.case.system_prompt.trim()).filter(|role| !role.is_empty());
        system.push(role.unwrap_or("You are a helpful assistant.").into());
        let max_reply_tokens = cut_at.unwrap_or(MOST_OUTPUT_TOKENS.min(context_tokens / 4));
        Ok(Prompt { system: system.join("\n\n"), user: self.request(), max_reply_tokens })
    }
}

/// With `cut_at`, an output that reaches so many tokens ends there. Without, one that does not finish is an error.
pub async fn answer(chat: &Chat, meter: &dyn Meter, task: &Task<'_>, cut_at: Option<usize>) -> Result<String> {
    if task.inputs.iter().any(|(_, file)| file.text().is_none()) {
        return Err(Error::invalid("the case has an input file that is not text, which only an agent can open"));
    }
    chat.say(&task.prompt(chat.context_tokens().await, cut_at)?, meter, cut_at.is_some()).await
}

pub(super) fn enclosed(path: &str, text: &str) -> String {
    let fence = fence_for(text);
    format!("File {path:?}:\n{fence}\n{}\n{fence}", text.trim_end())
}
