//! Asks for a conversation's atoms and lessons: one call for an ordinary conversation, windows for a long one.

use std::sync::LazyLock;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{fixed_tokens, room, transcript};
use crate::domain::atom::CATEGORIES;
use crate::domain::conversation::Message;
use crate::domain::error::{ErrorKind, Result};
use crate::domain::grounding::ClaimedAtom;
use crate::domain::text::brief;
use crate::models::chat::{Chat, Prompt};
use crate::models::meter::{Meter, estimate_tokens};

static INSTRUCTIONS: LazyLock<String> =
    LazyLock::new(|| include_str!("prompts/read.md").replace("{categories}", &CATEGORIES.keys().join(", ")));

/// How often the window may be halved for a model that holds less than it was thought to.
const HALVINGS: usize = 4;

#[derive(Deserialize, JsonSchema)]
struct Reply {
    atoms: Vec<ClaimedAtom>,
}

struct Line {
    position: usize,
    text: String,
    tokens: usize,
}

fn lines(messages: &[Message], from: usize) -> Vec<Line> {
    let line = |(position, message)| {
        transcript::line(position, message).map(|text| Line { position, tokens: estimate_tokens(&text), text })
    };
    messages.iter().enumerate().skip(from).filter_map(line).collect()
}

/// The first lines that fit, and always at least one.
fn window(lines: &[Line], tokens: usize) -> &[Line] {
    let mut used = 0;
    let fits = |line: &&Line| {
        used += line.tokens;
        used <= tokens
    };
    &lines[..lines.iter().take_while(fits).count().max(1)]
}

/// The model's claims about the messages from `from` on, in order. They are not yet checked against the text.
pub async fn claims(chat: &Chat, meter: &dyn Meter, messages: &[Message], from: usize) -> Result<Vec<ClaimedAtom>> {
    let (mut tokens, max_reply_tokens) = room::<Reply>(&INSTRUCTIONS, chat.context_tokens().await);
    let lines = lines(messages, from);
    let (mut rest, mut claims, mut halvings) = (lines.as_slice(), Vec::<ClaimedAtom>::new(), 0);
    while !rest.is_empty() {
        let window = window(rest, tokens);
        let open_task = claims.last().map(|open| {
            let (start, intent) = (open.start, brief(&open.intent, 100));
            format!("An atom that began at message {start} is still open ({intent}). If it goes on here, give it that start again.\n")
        });
        let user = open_task.unwrap_or_default() + &window.iter().map(|line| line.text.as_str()).join("");
        let last = window[window.len() - 1].position as i64;
        let check =
            |reply: &Reply| if reply.atoms.is_empty() { Err("give at least one atom".to_owned()) } else { Ok(()) };
        match chat.ask(&Prompt { system: INSTRUCTIONS.clone(), user, max_reply_tokens }, meter, check).await {
            Ok(Reply { mut atoms }) => {
                // A start that the model made up opens nothing, and its lessons join the atom before.
                atoms
                    .iter_mut()
                    .filter(|atom| atom.start > last)
                    .for_each(|atom| atom.start = window[0].position as i64);
                claims.extend(atoms.into_iter().sorted_by_key(|atom| atom.start));
                rest = &rest[window.len()..];
            }
            Err(error) if error.kind == ErrorKind::TooLarge && window.len() > 1 && halvings < HALVINGS => {
                tokens = window.iter().map(|line| line.tokens).sum::<usize>() / 2;
                halvings += 1;
            }
            Err(error) => return Err(error),
        }
    }
    Ok(claims)
}

/// The calls and prompt tokens that [`claims`] needs when nothing goes wrong.
pub fn estimate(messages: &[Message], from: usize, context_tokens: usize) -> (usize, usize) {
    let (tokens, _) = room::<Reply>(&INSTRUCTIONS, context_tokens);
    let lines = lines(messages, from);
    let (mut rest, mut calls) = (lines.as_slice(), 0);
    while !rest.is_empty() {
        rest = &rest[window(rest, tokens).len()..];
        calls += 1;
    }
    (calls, calls * fixed_tokens::<Reply>(&INSTRUCTIONS) + lines.iter().map(|line| line.tokens).sum::<usize>())
}
