//! Asks which of a few skills an atom belongs to.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::domain::error::Result;
use crate::domain::text::brief;
use crate::models::chat::{Chat, Prompt};
use crate::models::meter::Meter;

#[derive(Deserialize, JsonSchema)]
struct Reply {
    skill: usize,
}

/// The index of the description that fits, if one does.
pub async fn choose(chat: &Chat, meter: &dyn Meter, task: &str, descriptions: &[String]) -> Result<Option<usize>> {
    let list =
        descriptions.iter().enumerate().map(|(index, text)| format!("{}. {}", index + 1, brief(text, 300))).join("\n");
    let user = format!("Task: {}\nSkills:\n{list}", brief(task, 500));
    let prompt = Prompt { system: include_str!("prompts/place.md").into(), user, max_reply_tokens: 100 };
    let count = descriptions.len();
    let check = |reply: &Reply| {
        if reply.skill <= count { Ok(()) } else { Err(format!("answer with a number from 0 to {count}")) }
    };
    Ok(chat.ask(&prompt, meter, check).await?.skill.checked_sub(1))
}
