//! Answers a held-out request with each of two versions, and has the pair judged blind.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::domain::conversation::Message;
use crate::domain::error::Result;
use crate::domain::local::exchange::exchanges;
use crate::domain::text::own_words::without_injected;
use crate::domain::text::{brief, head};
use crate::domain::trial::Winner;
use crate::models::chat::{Chat, Prompt};
use crate::models::meter::Meter;

#[derive(Deserialize, JsonSchema)]
struct Answer {
    answer: String,
}

#[derive(Deserialize, JsonSchema)]
struct Judgement {
    better: Side,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Side {
    A,
    B,
    Tie,
}

/// `base` is missing for a first draft. Judges favour one position, so the caller draws `candidate_first`.
pub async fn compare(
    chat: &Chat,
    meter: &dyn Meter,
    messages: &[Message],
    candidate: &str,
    base: Option<&str>,
    candidate_first: bool,
) -> Result<Winner> {
    let exchanges = exchanges(messages, 0);
    let mut turns = exchanges.iter().skip_while(|exchange| exchange.is_greeting());
    let Some(opening) = turns.next() else { return Ok(Winner::Neither) };
    let request = brief(&without_injected(&messages[opening.span.start].text), 1500);
    let follow_ups = turns.take(12).map(|exchange| format!("Later: {}\n", brief(&exchange.own, 300))).join("");
    let (with_candidate, with_base) =
        tokio::try_join!(answer(chat, meter, &request, Some(candidate)), answer(chat, meter, &request, base))?;
    let (a, b) = if candidate_first { (with_candidate, with_base) } else { (with_base, with_candidate) };
    let user = format!("Request: {request}\n{follow_ups}Answer a: {a}\nAnswer b: {b}");
    let prompt = Prompt { system: include_str!("prompts/judge.md").into(), user, max_reply_tokens: 100 };
    Ok(match (chat.ask::<Judgement>(&prompt, meter, |_| Ok(())).await?.better, candidate_first) {
        (Side::Tie, _) => Winner::Neither,
        (Side::A, true) | (Side::B, false) => Winner::Candidate,
        _ => Winner::Base,
    })
}

async fn answer(chat: &Chat, meter: &dyn Meter, request: &str, skill: Option<&str>) -> Result<String> {
    let skill = skill.map(|skill| format!("Skill:\n{}\n", head(skill, 8000))).unwrap_or_default();
    let prompt = Prompt {
        system: include_str!("prompts/answer.md").into(),
        user: format!("{skill}Request: {request}"),
        max_reply_tokens: 600,
    };
    Ok(brief(&chat.ask::<Answer>(&prompt, meter, |_| Ok(())).await?.answer, 2000))
}
