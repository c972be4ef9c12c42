//! Reads a trajectory file.

use std::ops::ControlFlow;

use super::escape::{PADDING, unescape};
use super::{ASSISTANT, INITIAL_QUERY, PROJECT, RATING, SKILL_MARKER, SYSTEM, TOOL_CALL, TOOL_OUTPUT, USER};
use crate::domain::conversation::{Conversation, Message, Role, ToolCall};
use crate::domain::origin::Origin;
use crate::formats::Report;
use crate::formats::limits::MAX_MESSAGES;
use crate::formats::project::project_of;
use crate::formats::source::Source;

#[derive(Clone, Copy, PartialEq)]
enum Heading<'a> {
    InitialQuery,
    Speaker(Role),
    Call(&'a str),
    Output(&'a str),
}

/// Under another name, a file must open the way a trajectory does.
pub fn claims(source: &Source) -> bool {
    let first = source.head.lines().next().unwrap_or_default().trim_end();
    let is_titled = first.starts_with("# ") && first.ends_with(" Trajectory");
    (source.stem.starts_with("traj_") && source.extension == "md")
        || first.starts_with(SKILL_MARKER)
        || heading(first).is_some()
        || (is_titled && source.head.lines().any(|line| heading(line).is_some()))
}

pub fn read(source: Source, report: &mut Report) -> ControlFlow<()> {
    let id = source.stem.clone();
    let text = match source.into_text() {
        Ok(text) => text,
        Err((line, cause)) => return report.problem(line, cause),
    };
    let messages = messages(&text);
    if messages.is_empty() {
        return report.problem(None, format!("the trajectory has no section such as \"{USER}\" or \"{ASSISTANT}\""));
    }
    let mut preamble = text.lines().take_while(|line| heading(line).is_none());
    let directory = preamble.find_map(|line| line.strip_prefix(PROJECT));
    let (project, origin) = (directory.and_then(project_of), Origin::at(directory));
    report.conversation(None, Conversation { id, project, started_at: None, messages, origin })
}

fn heading(line: &str) -> Option<Heading<'_>> {
    match line.trim_end() {
        INITIAL_QUERY => Some(Heading::InitialQuery),
        USER => Some(Heading::Speaker(Role::User)),
        ASSISTANT => Some(Heading::Speaker(Role::Assistant)),
        SYSTEM => Some(Heading::Speaker(Role::System)),
        line => (line.strip_prefix(TOOL_CALL).map(|name| Heading::Call(name.trim())))
            .or_else(|| line.strip_prefix(TOOL_OUTPUT).map(|name| Heading::Output(name.trim()))),
    }
}

/// Fences do not hide a heading, because xskill cuts messages short and leaves their fences open.
fn sections(text: &str) -> impl Iterator<Item = (Heading<'_>, String)> {
    let mut lines = text.lines().filter(|line| !line.starts_with(SKILL_MARKER)).peekable();
    std::iter::from_fn(move || {
        let opening = lines.find_map(heading)?;
        let mut body = String::new();
        while let Some(line) = lines.next_if(|line| heading(line).is_none()) {
            body.extend([line, "\n"]);
        }
        Some((opening, body))
    })
}

fn messages(text: &str) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    let mut previous = None;
    for (heading, body) in sections(text) {
        let (rating, body) = split_rating(body.trim_matches(PADDING));
        match heading {
            Heading::InitialQuery => messages.push(Message::new(Role::User, unescape(body))),
            Heading::Speaker(role) => {
                let text = unescape(body);
                if role == Role::User && previous == Some(Heading::InitialQuery) {
                    // The query is often a copy of this turn, cut short.
                    messages.pop_if(|query| text.starts_with(query.text.trim_end_matches(['.', '…'])));
                }
                messages.push(Message { rating, ..Message::new(role, text) });
            }
            Heading::Output(name) => {
                let tool = (!name.is_empty()).then(|| name.to_owned());
                messages.push(Message { rating, tool, ..Message::new(Role::Tool, unescape(unfenced(body))) });
            }
            Heading::Call(name) => {
                let caller = messages.pop_if(|last| last.role == Role::Assistant);
                let mut caller = caller.unwrap_or_else(|| Message::new(Role::Assistant, ""));
                caller.calls.push(ToolCall { name: name.into(), arguments: unescape(unfenced(body)) });
                messages.push(caller);
            }
        }
        // One past the limit is enough for the conversation to be refused.
        if messages.len() > MAX_MESSAGES {
            break;
        }
        previous = Some(heading);
    }
    messages
}

fn split_rating(body: &str) -> (Option<u8>, &str) {
    let rated = body.strip_prefix(RATING).and_then(|rest| rest.split_once("-->")).and_then(|(number, rest)| {
        let rating = number.trim().parse().ok().filter(|rating| (1..=10).contains(rating))?;
        Some((Some(rating), rest.trim_start_matches(PADDING)))
    });
    rated.unwrap_or((None, body))
}

fn unfenced(body: &str) -> &str {
    let inner = body.split_once('\n').and_then(|(opening, rest)| {
        let fence = &opening[..opening.len() - opening.trim_start_matches('`').len()];
        let inner = rest.strip_suffix(fence).filter(|_| fence.len() >= 3)?;
        Some(inner.strip_suffix('\n').unwrap_or(inner))
    });
    inner.unwrap_or(body)
}
