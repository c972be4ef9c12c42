//! Writes a conversation as a trajectory file.

use itertools::Itertools;

use super::escape::{escape, escape_with_ends};
use super::{ASSISTANT, PROJECT, RATING, SYSTEM, TOOL_CALL, TOOL_OUTPUT, USER};
use crate::domain::conversation::{Conversation, Role};
use crate::domain::text::fence::fence_for;

/// The conversation in xskill's form. Reading it back gives the same messages.
pub fn to_markdown(conversation: &Conversation) -> String {
    let mut blocks = vec!["# Trajectory".to_owned(), labelled("**session_id**:", &conversation.id)];
    blocks.extend(conversation.project.iter().map(|project| labelled(PROJECT, project)));
    let mut previous = None;
    for message in &conversation.messages {
        // A call that follows no assistant's message opens one by itself.
        let only_calls = !message.calls.is_empty() && message.text.is_empty() && message.rating.is_none();
        match message.role {
            Role::System => blocks.push(SYSTEM.into()),
            Role::User => blocks.push(USER.into()),
            Role::Assistant if only_calls && previous != Some(Role::Assistant) => {}
            Role::Assistant => blocks.push(ASSISTANT.into()),
            Role::Tool => blocks.push(labelled(TOOL_OUTPUT, message.tool.as_deref().unwrap_or_default())),
        }
        blocks.extend(message.rating.map(|rating| format!("{RATING} {rating} -->")));
        if message.role == Role::Tool {
            blocks.push(fenced("", &message.text));
        } else if !message.text.is_empty() {
            blocks.push(escape_with_ends(&message.text));
        }
        for call in &message.calls {
            blocks.extend([labelled(TOOL_CALL, &call.name), fenced("json", &call.arguments)]);
        }
        previous = Some(message.role);
    }
    blocks.join("\n\n") + "\n"
}

fn labelled(label: &str, value: &str) -> String {
    [label].into_iter().chain(value.split_whitespace()).join(" ")
}

fn fenced(language: &str, text: &str) -> String {
    let fence = fence_for(text);
    format!("{fence}{language}\n{}\n{fence}", escape(text))
}
