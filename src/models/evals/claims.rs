//! Finds what a skill claims, and which cases test each claim.
//!
//! The claims are listed before the model sees any case, so that it cannot pick those that happen to be tested.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{one_each, prompt};
use crate::domain::error::Result;
use crate::domain::gate::results::{Claim, Claims, is_quote};
use crate::domain::gate::suite::Case;
use crate::domain::text::brief;
use crate::models::chat::{Chat, Prompt};
use crate::models::meter::Meter;

#[derive(Deserialize, JsonSchema)]
struct Listed {
    claims: Vec<Quoted>,
    produces_documents: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Quoted {
    quote: String,
    claim: String,
}

#[derive(Deserialize, JsonSchema)]
struct Matched {
    claims: Vec<Tested>,
}

#[derive(Deserialize, JsonSchema)]
struct Tested {
    case_ids: Vec<String>,
}

pub fn listing_prompt(skill: &str) -> Prompt {
    prompt(include_str!("prompts/claims.md"), json!({"skill": skill}), 1500)
}

pub fn matching_prompt(claims: &[Claim], cases: &[Case]) -> Prompt {
    let case = |case: &Case| json!({"id": case.id, "prompt": brief(&case.prompt, 600), "requirements": case.requirements, "assertions": case.assertions});
    let claims = claims.iter().map(|claim| &claim.text).collect_vec();
    prompt(
        include_str!("prompts/coverage.md"),
        json!({"claims": claims, "cases": cases.iter().map(case).collect_vec()}),
        1000,
    )
}

pub async fn list(chat: &Chat, meter: &dyn Meter, skill: &str) -> Result<Claims> {
    let check = |reply: &Listed| match reply.claims.iter().position(|claim| !is_quote(&claim.quote, skill)) {
        Some(index) => Err(format!("the quote of claim {} is not copied exactly from the skill", index + 1)),
        None if reply.claims.is_empty() => Err("it has no claim, and the description alone makes one".into()),
        None => Ok(()),
    };
    let Listed { claims, produces_documents } = chat.ask(&listing_prompt(skill), meter, check).await?;
    let claims = claims.into_iter().map(|Quoted { quote, claim }| Claim { text: claim, quote, cases: None });
    Ok(Claims { produces_documents, claims: claims.unique_by(|claim| claim.text.to_lowercase()).collect() })
}

pub async fn match_cases(chat: &Chat, meter: &dyn Meter, claims: &mut [Claim], cases: &[Case]) -> Result<()> {
    let check = |reply: &Matched| {
        let mut ids = reply.claims.iter().flat_map(|claim| &claim.case_ids);
        match ids.find(|id| cases.iter().all(|case| case.id != **id)) {
            Some(id) => Err(format!("no case has the id {id}")),
            None => one_each(reply.claims.len(), claims.len(), "claims"),
        }
    };
    let matched = chat.ask(&matching_prompt(claims, cases), meter, check).await?;
    claims.iter_mut().zip(matched.claims).for_each(|(claim, tested)| claim.cases = Some(tested.case_ids));
    Ok(())
}
