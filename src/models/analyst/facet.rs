//! Asks what a conversation shows about its user.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{room, transcript};
use crate::domain::conversation::{Message, Role};
use crate::domain::error::Result;
use crate::domain::soul::facet::{
    Achievement, Adjustment, Facet, Performance, SessionType, Signals, one_for_each_matrix,
};
use crate::domain::soul::matrix::{Dimension, Direction};
use crate::domain::soul::observer::{OwnWords, is_about_language};
use crate::domain::text::brief;
use crate::models::chat::{Chat, Prompt};
use crate::models::meter::{Meter, estimate_tokens};

const INSTRUCTIONS: &str = include_str!("prompts/facet.md");

#[derive(Deserialize, JsonSchema)]
struct Observed {
    underlying_goal: String,
    brief_summary: String,
    session_type: SessionType,
    outcome: Achievement,
    communication_style: String,
    decision_pattern: String,
    feedback_type: String,
    frustration_moments: Vec<String>,
    satisfaction_moments: Vec<String>,
    helpfulness: String,
    response_fit: String,
    autonomy_fit: String,
    main_success: String,
    main_friction: String,
    adjustments: Vec<Proposed>,
}

#[derive(Deserialize, JsonSchema)]
struct Proposed {
    evidence: String,
    /// Why those words show it.
    reason: String,
    dimension: Dimension,
    direction: Direction,
}

/// What the user's own words do not bear out is dropped.
pub async fn facet(chat: &Chat, meter: &dyn Meter, messages: &[Message], words: &OwnWords) -> Result<Facet> {
    let (material, reply) = room::<Observed>(INSTRUCTIONS, chat.context_tokens().await);
    let prompt =
        Prompt { system: INSTRUCTIONS.into(), user: excerpt(messages, material), max_reply_tokens: reply.min(1200) };
    let seen: Observed = chat.ask(&prompt, meter, |_| Ok(())).await?;
    let (short, said) = (
        |text: String| brief(&text, 300),
        |quotes: Vec<String>| quotes.into_iter().filter(|quote| words.has(quote)).take(3).collect(),
    );
    let proposed = seen.adjustments.into_iter().filter(|proposed| !is_about_language(&proposed.reason));
    let proposed =
        proposed.map(|Proposed { dimension, direction, evidence, .. }| Adjustment { dimension, direction, evidence });
    Ok(Facet {
        underlying_goal: short(seen.underlying_goal),
        brief_summary: short(seen.brief_summary),
        session_type: seen.session_type,
        outcome: seen.outcome,
        user_signals: Signals {
            communication_style: short(seen.communication_style),
            decision_pattern: short(seen.decision_pattern),
            feedback_type: short(seen.feedback_type),
            frustration_moments: said(seen.frustration_moments),
            satisfaction_moments: said(seen.satisfaction_moments),
            writes_chinese: words.writes_chinese(),
        },
        agent_performance: Performance {
            helpfulness: short(seen.helpfulness),
            response_fit: short(seen.response_fit),
            autonomy_fit: short(seen.autonomy_fit),
            main_success: short(seen.main_success),
            main_friction: short(seen.main_friction),
        },
        proposed_adjustments: one_for_each_matrix(proposed.filter(|adjustment| words.supports(adjustment))),
        ..Facet::default()
    })
}

/// As much as fits, the user's turns before the assistant's, and no tool output.
fn excerpt(messages: &[Message], mut tokens: usize) -> String {
    let mut lines = std::collections::BTreeMap::new();
    for role in [Role::User, Role::Assistant] {
        for (position, message) in messages.iter().enumerate().filter(|(_, message)| message.role == role) {
            let line = transcript::line(position, message).map(|line| brief(&line, 1000) + "\n").unwrap_or_default();
            if let Some(left) = tokens.checked_sub(estimate_tokens(&line)) {
                tokens = left;
                lines.insert(position, line);
            }
        }
    }
    lines.into_values().collect()
}
