//! The figures in a set of results.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::gain::{Gain, gain};
use super::results::{Arm, Grade, NoteScores, Results, Run};
use super::suite::Tier;

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Figures {
    pub vanilla: ArmFigures,
    pub reference: ArmFigures,
    pub candidate: ArmFigures,
    /// No other version has been released, so the two share their runs.
    pub reference_is_candidate: bool,
    /// The share of the skill's claims that a case tests.
    pub coverage: Option<f64>,
    pub untested_claims: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct ArmFigures {
    pub easy: Passes,
    pub medium: Passes,
    pub hard: Passes,
    pub all: Passes,
    /// Over vanilla. Null when vanilla is perfect.
    pub gain: Option<Gain>,
    /// The share of cases whose repeats agree. Null with one repeat.
    pub stability: Option<f64>,
    /// The note judge's mean, from 1 to 10.
    pub note: Option<f64>,
    pub note_dimensions: BTreeMap<String, f64>,
    /// Runs that an error of the runner or a judge left unfinished.
    pub unfinished_runs: usize,
    /// What the runner took, summed over all runs.
    pub tokens: u64,
    pub millis: u64,
    /// In the order of the cases.
    pub outcomes: Vec<CaseOutcome>,
}

/// Counts of cases.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, ToSchema)]
pub struct Passes {
    pub passed: usize,
    pub failed: usize,
    pub errors: usize,
    /// Among the cases that passed or failed.
    pub rate: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CaseOutcome {
    /// More than half of its repeats passed.
    Pass,
    Fail,
    /// It hangs on repeats that ended in an error.
    Error,
}

impl Passes {
    pub fn new(passed: usize, failed: usize, errors: usize) -> Self {
        Self { passed, failed, errors, rate: share(passed, passed + failed) }
    }
}

impl Figures {
    pub fn of(results: &Results) -> Self {
        let [vanilla, mut reference, mut candidate] =
            Arm::ALL.map(|arm| ArmFigures::of(results, results.stand_in(arm)));
        for arm in [&mut reference, &mut candidate] {
            let decided =
                |outcome: &CaseOutcome| (*outcome != CaseOutcome::Error).then_some(*outcome == CaseOutcome::Pass);
            let pairs = arm.outcomes.iter().zip(&vanilla.outcomes);
            arm.gain = gain(&pairs.filter_map(|(with, without)| decided(with).zip(decided(without))).collect_vec());
        }
        let claims = results.claims.iter().flat_map(|claims| &claims.claims).filter(|claim| claim.cases.is_some());
        let untested = claims.clone().filter(|claim| claim.cases.as_ref().is_some_and(Vec::is_empty));
        let (claims, untested_claims) = (claims.count(), untested.map(|claim| claim.text.clone()).collect_vec());
        Self {
            vanilla,
            reference,
            candidate,
            reference_is_candidate: results.stand_in(Arm::Reference) == Arm::Candidate,
            coverage: share(claims - untested_claims.len(), claims),
            untested_claims,
        }
    }

    pub fn arms(&self) -> [&ArmFigures; 3] {
        [&self.vanilla, &self.reference, &self.candidate]
    }
}

impl ArmFigures {
    pub fn tiers(&self) -> [Passes; 3] {
        [self.easy, self.medium, self.hard]
    }

    fn of(results: &Results, arm: Arm) -> Self {
        let runs = results.runs.iter().filter(|run| run.arm == arm).collect_vec();
        let by_case = runs.iter().copied().into_group_map_by(|run| run.case.as_str());
        let passes = |runs: &Vec<&Run>| runs.iter().flat_map(|run| &run.grade).map(Grade::passes).collect_vec();
        let repeats = results.cases.iter().map(|case| by_case.get(case.id.as_str()).map(passes).unwrap_or_default());
        let repeats = repeats.collect_vec();
        let outcomes = repeats.iter().map(|passes| outcome(passes, results.repeats)).collect_vec();
        let tally = |tier: Option<Tier>| {
            let cases =
                results.cases.iter().zip(&outcomes).filter(|(case, _)| tier.is_none_or(|tier| case.tier == tier));
            let count = |wanted| cases.clone().filter(|(_, outcome)| **outcome == wanted).count();
            Passes::new(count(CaseOutcome::Pass), count(CaseOutcome::Fail), count(CaseOutcome::Error))
        };
        let [easy, medium, hard] = Tier::ALL.map(|tier| tally(Some(tier)));
        let repeated = repeats.iter().filter(|passes| passes.len() > 1);

        let notes = runs.iter().filter(|run| results.wants_note(run)).flat_map(|run| &run.note).collect_vec();
        let total = |dimension: usize| notes.iter().map(|note| note.each()[dimension].score.max(0) as usize).sum();
        let dimensions = NoteScores::DIMENSIONS.iter().enumerate();
        let answers = runs.iter().flat_map(|run| &run.answer);
        let finished = runs.iter().filter(|run| results.is_finished(run)).count();
        Self {
            easy,
            medium,
            hard,
            all: tally(None),
            gain: None,
            stability: share(repeated.clone().filter(|passes| passes.iter().all_equal()).count(), repeated.count()),
            note: share((0..dimensions.len()).map(total).sum(), notes.len() * dimensions.len()),
            note_dimensions: dimensions
                .filter_map(|(at, &name)| Some((name.into(), share(total(at), notes.len())?)))
                .collect(),
            unfinished_runs: results.cases.len().saturating_mul(results.repeats).saturating_sub(finished),
            tokens: answers.clone().map(|answer| answer.tokens).fold(0, u64::saturating_add),
            millis: answers.map(|answer| answer.millis).fold(0, u64::saturating_add),
            outcomes,
        }
    }
}

fn outcome(passes: &[bool], repeats: usize) -> CaseOutcome {
    let passed = passes.iter().filter(|&&passed| passed).count();
    match (passed * 2 > repeats, (passes.len() - passed) * 2 >= repeats) {
        (true, _) => CaseOutcome::Pass,
        (_, true) => CaseOutcome::Fail,
        _ => CaseOutcome::Error,
    }
}

/// One division, so that 7 of 10 is exactly the 0.7 of a threshold.
fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
