//! Has a model write cases, review them and replace the weak ones.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{one_each, prompt};
use crate::domain::error::Result;
use crate::domain::gate::plan::{Slot, weakness};
use crate::domain::gate::suite::{Assertion, Case, Criteria};
use crate::domain::text::brief;
use crate::models::chat::Chat;
use crate::models::meter::Meter;

const TOKENS_FOR_A_CASE: usize = 1500;
/// How many of the suite's prompts are shown, to keep a new case from repeating one.
const PROMPTS_SHOWN: usize = 40;

#[derive(Deserialize, JsonSchema)]
struct Written {
    cases: Vec<Fields>,
}

#[derive(Clone, Deserialize, JsonSchema)]
struct Fields {
    system_prompt: String,
    prompt: String,
    requirements: Vec<String>,
    criteria: Criteria,
    reference_answer: String,
    assertions: Vec<Assertion>,
}

#[derive(Deserialize, JsonSchema)]
struct Reviews {
    reviews: Vec<Review>,
}

#[derive(Deserialize, JsonSchema)]
struct Review {
    reason: String,
    weak: bool,
}

pub struct Author<'a> {
    pub chat: &'a Chat,
    pub meter: &'a dyn Meter,
    pub skill: &'a str,
    pub existing: &'a [Case],
}

impl Author<'_> {
    /// A case for each slot, and how many of them replace one that was weak.
    pub async fn cases(&self, slots: &[Slot]) -> Result<(Vec<Case>, usize)> {
        let drafts = self.write(slots, &[], |_| Ok(())).await?;
        let material =
            json!({"skill": self.skill, "existing_prompts": self.prompts(&[]), "cases": without_sources(&drafts)});
        let review = prompt(include_str!("prompts/review.md"), material, 300 * slots.len());
        let check = |reply: &Reviews| one_each(reply.reviews.len(), slots.len(), "reviews");
        let reviews = self.chat.ask(&review, self.meter, check).await?.reviews;

        let (mut kept, mut again) = (Vec::new(), Vec::new());
        for ((case, review), slot) in drafts.into_iter().zip(reviews).zip(slots) {
            match weakness(&case, self.existing.iter().chain(&kept)).or(review.weak.then_some(review.reason)) {
                None => kept.push(case),
                weakness_to_avoid => again.push(Slot { weakness_to_avoid, ..slot.clone() }),
            }
        }
        if !again.is_empty() {
            let check = |cases: &[Case]| {
                cases.iter().enumerate().try_for_each(|(index, case)| {
                    let others = self.existing.iter().chain(&kept).chain(&cases[..index]);
                    weakness(case, others).map_or(Ok(()), |weakness| Err(format!("case {} {weakness}", index + 1)))
                })
            };
            let replacements = self.write(&again, &kept, check).await?;
            kept.extend(replacements);
        }
        Ok((kept, again.len()))
    }

    async fn write(
        &self,
        slots: &[Slot],
        kept: &[Case],
        check: impl Fn(&[Case]) -> Result<(), String> + Send + Sync,
    ) -> Result<Vec<Case>> {
        let material = json!({"skill": self.skill, "orders": slots, "existing_prompts": self.prompts(kept)});
        let room = (TOKENS_FOR_A_CASE * slots.len()).min(self.chat.context_tokens().await / 2);
        let cases = |reply: &Written| reply.cases.iter().cloned().zip(slots).map(case).collect_vec();
        let check =
            |reply: &Written| one_each(reply.cases.len(), slots.len(), "cases").and_then(|()| check(&cases(reply)));
        Ok(cases(&self.chat.ask(&prompt(include_str!("prompts/write.md"), material, room), self.meter, check).await?))
    }

    /// A case from a conversation is never shown, so that forgetting the conversation leaves no trace in another.
    fn prompts(&self, kept: &[Case]) -> Vec<String> {
        let shown = self.existing.iter().chain(kept).filter(|case| case.conversation_id.is_none());
        shown.rev().take(PROMPTS_SHOWN).map(|case| brief(&case.prompt, 200)).collect()
    }
}

fn without_sources(cases: &[Case]) -> Vec<Case> {
    cases.iter().map(|case| Case { conversation_id: None, ..case.clone() }).collect()
}

fn case((fields, slot): (Fields, &Slot)) -> Case {
    let Fields { system_prompt, prompt, requirements, criteria, reference_answer, assertions } = fields;
    Case {
        // The suite numbers it.
        id: slot.tier.name().into(),
        tier: slot.tier,
        failure_modes: slot.failure_modes.clone(),
        system_prompt,
        prompt,
        requirements,
        criteria: Some(criteria),
        reference_answer,
        assertions,
        files: Vec::new(),
        conversation_id: slot.real_task.as_ref().map(|task| task.conversation_id.clone()),
    }
}
