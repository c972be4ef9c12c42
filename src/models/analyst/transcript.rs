//! A conversation as a model sees it: every user message, the substance of every reply, and little tool output.

use std::fmt::Write;

use crate::domain::conversation::{Message, Role};
use crate::domain::text::own_words::{split_spoken, without_injected};
use crate::domain::text::{brief, head, one_line, shell, tail};

/// A message on one line, or nothing for one that says nothing.
pub fn line(position: usize, message: &Message) -> Option<String> {
    let mut said = match message.role {
        Role::System => return None,
        Role::User => {
            let spoken = split_spoken(&message.text);
            let pasted = Some(brief(&spoken.pasted, 400)).filter(|pasted| !pasted.is_empty());
            one_line(&spoken.own) + &pasted.map(|pasted| format!(" [pasted: {pasted}]")).unwrap_or_default()
        }
        Role::Assistant => ends(&without_injected(&message.text), 500, 300),
        Role::Tool => ends(&without_injected(&message.text), 100, 60),
    };
    for call in message.calls.iter().take(20) {
        let arguments = shell::command_line(call).unwrap_or_else(|| call.arguments.clone());
        write!(said, " [call {} {}]", brief(&call.name, 80), brief(&arguments, 300)).expect("a string takes any text");
    }
    let speaker = match message.role {
        Role::User => "user",
        Role::Tool => "tool",
        _ => "assistant",
    };
    (!said.is_empty()).then(|| format!("{position} {speaker}: {}\n", said.trim_start()))
}

fn ends(text: &str, first: usize, last: usize) -> String {
    if head(text, first + last).len() == text.len() {
        return one_line(text);
    }
    format!("{} … {}", one_line(head(text, first)), one_line(tail(text, last)))
}
