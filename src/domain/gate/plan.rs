//! Which cases a suite still needs, and what a written case must satisfy.

use itertools::Itertools;
use serde::Serialize;

use super::suite::{Case, FailureMode, Suite, Tier};
use crate::domain::text::one_line;

pub const DEFAULT_CASES: usize = 9;
/// More cases than this do not fit in one reply.
const BATCH: usize = 3;
const FAILURE_MODES: [FailureMode; 4] = [
    FailureMode::LongChainDecay,
    FailureMode::FailedSelfCorrection,
    FailureMode::ComplexConstraints,
    FailureMode::ConsistencyCollapse,
];

/// The order for one case.
#[derive(Debug, Clone, Serialize)]
pub struct Slot {
    pub tier: Tier,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failure_modes: Vec<FailureMode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub real_task: Option<RealTask>,
    /// What the review held against the case that this one replaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weakness_to_avoid: Option<String>,
}

/// What a user asked for in a conversation that the skill has not learned from.
#[derive(Debug, Clone, Serialize)]
pub struct RealTask {
    #[serde(skip)]
    pub conversation_id: String,
    pub user_turns: Vec<String>,
}

/// The tiers of the cases that bring a suite to `total`, as evenly as can be.
pub fn missing_tiers(suite: &Suite, total: usize) -> Vec<Tier> {
    let mut counts = Tier::ALL.map(|tier| suite.cases.iter().filter(|case| case.tier == tier).count());
    let mut tiers = Vec::new();
    // An empty tier is missing evidence, however many cases the others have.
    while counts.iter().sum::<usize>() < total || (total >= Tier::ALL.len() && counts.contains(&0)) {
        let smallest = counts.iter().position_min().expect("there are tiers");
        counts[smallest] += 1;
        tiers.push(Tier::ALL[smallest]);
    }
    tiers
}

/// Orders in batches, one call each. A real task is always alone in its batch, so that it reaches no other case.
pub fn batches(suite: &Suite, tiers: &[Tier], mut real_tasks: Vec<RealTask>) -> Vec<Vec<Slot>> {
    real_tasks
        .retain(|task| suite.cases.iter().all(|case| case.conversation_id.as_ref() != Some(&task.conversation_id)));
    let mut real_tasks = real_tasks.into_iter();
    let slot = |&tier| Slot { tier, failure_modes: Vec::new(), real_task: real_tasks.next(), weakness_to_avoid: None };
    let mut slots = tiers.iter().map(slot).collect_vec();

    let uses = |mode: &FailureMode| suite.cases.iter().filter(|case| case.failure_modes.contains(mode)).count();
    let untested = FAILURE_MODES.iter().filter(|mode| uses(mode) == 0).count();
    let mut hard = slots.iter_mut().filter(|slot| slot.tier == Tier::Hard).collect_vec();
    let count = hard.len();
    // With fewer cases than untested modes, some aim at two.
    let modes = FAILURE_MODES.into_iter().sorted_by_key(uses).cycle().take(count.max(untested));
    (0..count).cycle().zip(modes).for_each(|(index, mode)| hard[index].failure_modes.push(mode));

    let (real, invented): (Vec<_>, Vec<_>) =
        slots.into_iter().sorted_by_key(|slot| slot.tier).partition(|slot| slot.real_task.is_some());
    real.chunks(1).chain(invented.chunks(BATCH)).map(<[Slot]>::to_vec).collect()
}

/// What code can hold against a case that a model wrote.
pub fn weakness<'a>(case: &Case, mut others: impl Iterator<Item = &'a Case>) -> Option<String> {
    let plain = |case: &Case| one_line(&case.prompt).to_lowercase();
    let criteria =
        case.criteria.iter().flat_map(|levels| [&levels.excellent, &levels.good, &levels.fair, &levels.poor]);
    let weakness = if criteria.chain([&case.system_prompt, &case.reference_answer]).any(|text| text.trim().is_empty()) {
        "has a blank field"
    } else if !(3..=6).contains(&case.requirements.len()) {
        "needs 3 to 6 requirements"
    } else if let Some(fault) = case.fault() {
        return Some(fault);
    } else if case.assertions.iter().all(|assertion| assertion.holds("")) {
        "needs an assertion that an empty output fails"
    } else if !case.assertions.iter().all(|assertion| assertion.holds(&case.reference_answer)) {
        "has an assertion that its own reference answer fails"
    } else {
        others.any(|other| plain(other) == plain(case)).then_some("repeats the prompt of another case")?
    };
    Some(weakness.into())
}
