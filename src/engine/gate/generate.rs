//! Writes the cases that a suite lacks.

use serde::Serialize;

use super::options::GenerateOptions;
use super::{Bench, Shelf, no_model};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::gate::plan;
use crate::domain::gate::suite::{MAX_CASES, Suite, Tier};
use crate::models::evals::write::Author;

#[derive(Debug, Default, Serialize)]
pub struct Generated {
    pub cases: usize,
    pub added: usize,
    /// Of those added, how many took the place of one that the review found weak.
    pub replaced_after_review: usize,
    pub from_conversations: usize,
}

pub async fn generate(bench: &Bench<'_>, shelf: &Shelf<'_>, options: GenerateOptions) -> Result<Generated> {
    let suite = match shelf.suite().await {
        old if options.replace => Suite { cases: Vec::new(), ..old.ok().flatten().unwrap_or_default() },
        old => old?.unwrap_or_default(),
    };
    add(bench, shelf, &plan::missing_tiers(&suite, options.cases), suite, options.replace).await
}

/// Saves after each batch, so that a failure wastes little. A suite that is replaced stays until the new one is whole.
pub(super) async fn add(
    bench: &Bench<'_>,
    shelf: &Shelf<'_>,
    tiers: &[Tier],
    mut suite: Suite,
    replaces: bool,
) -> Result<Generated> {
    let mut generated =
        Generated { cases: suite.cases.len() + tiers.len(), added: tiers.len(), ..Generated::default() };
    if tiers.is_empty() {
        return Ok(generated);
    }
    if generated.cases > MAX_CASES {
        return Err(Error::too_large(format!("a suite has at most {MAX_CASES} cases")));
    }
    let examiner = bench.examiner(shelf).await?.ok_or_else(no_model)?;
    let bundle = shelf.bundle().await?;
    let batches = plan::batches(&suite, tiers, shelf.real_tasks(generated.cases).await?);
    let mut saved = shelf.suite().await.ok().flatten();
    for (index, slots) in batches.iter().enumerate() {
        let meter = examiner.meter(&bench.cap);
        let author =
            Author { chat: examiner.chat(), meter: &meter, skill: bundle.instructions()?, existing: &suite.cases };
        let (cases, replaced) = author.cases(slots).await?;
        generated.replaced_after_review += replaced;
        generated.from_conversations += slots.iter().filter(|slot| slot.real_task.is_some()).count();
        cases.into_iter().for_each(|case| suite.add(case));
        if !replaces || index + 1 == batches.len() {
            if shelf.suite().await.ok().flatten() != saved {
                return Err(Error::new(ErrorKind::Conflict, "the suite was changed while cases were written for it"));
            }
            shelf.save_suite(&suite, Some(&bundle)).await?;
            saved = shelf.suite().await?;
        }
    }
    Ok(generated)
}
