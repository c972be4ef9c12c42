//! The gate's decision on one skill, with every reason.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::bundle::Bundle;
use super::findings::SkillFinding;
use super::results::{Results, RunnerId};
use super::suite::{Suite, Tier};
use super::summary::{Figures, Passes};
use super::thresholds::{Scores, Thresholds};
use super::validity;
use crate::domain::error::Result;
use crate::domain::scan::{Finding, Severity};

/// From worst to best.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, sqlx::Type, ToSchema)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum ReleaseStatus {
    Blocked,
    Provisional,
    Certified,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Ruling {
    pub name: String,
    pub status: ReleaseStatus,
    /// All that keeps it from being certified, what blocks it first.
    #[serde(default)]
    pub reasons: Vec<String>,
    /// The tiers in which one case going the other way would change the status.
    #[serde(default)]
    pub close_tiers: Vec<Tier>,
}

/// What the gate rules on. A suite or results that cannot be read block the skill.
pub struct Dossier {
    pub bundle: Bundle,
    pub findings: Vec<SkillFinding>,
    pub suite: Result<Option<Suite>>,
    pub results: Result<Option<Results>>,
}

/// What the operator has set. Where no model is named, results from any model count.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub thresholds: Thresholds,
    pub model: Option<String>,
    /// The command that must have been the runner.
    pub command: Option<RunnerId>,
}

impl Dossier {
    /// The results, if they are about the skill as it is now. Otherwise, why there are none to go by.
    pub fn current_results(&self, policy: &Policy) -> Result<&Results, String> {
        let suite = self.suite.as_ref().map_err(|error| format!("invalid: {error}"))?;
        let suite = suite.as_ref().filter(|suite| !suite.cases.is_empty());
        let suite = suite.ok_or("missing: an eval suite (`skillmill evals generate` writes one)")?;
        let results = self.results.as_ref().map_err(|error| format!("invalid: {error}"))?;
        let results = results.as_ref().ok_or("missing: eval results (`skillmill evals run` makes them)")?;
        let basis = &results.basis;
        let is_other_model = |name: &String| policy.model.as_ref().is_some_and(|model| model != name);
        let is_other_runner = match (&policy.command, &basis.runner) {
            (Some(command), runner) => command != runner,
            (None, RunnerId::Model { name, .. }) => is_other_model(name),
            (None, RunnerId::Command { .. }) => false,
        };
        let changes = [
            ("the skill", basis.skill != self.bundle.digest()),
            ("the suite", basis.suite != suite.digest(&self.bundle)),
            ("the runner", is_other_runner),
            ("the judge", basis.judge.as_ref().is_some_and(is_other_model)),
        ];
        match changes.iter().filter(|(_, has_changed)| *has_changed).map(|(what, _)| what).join(" and ") {
            changed if changed.is_empty() => Ok(results),
            changed => Err(format!("stale: {changed} changed after the last `skillmill evals run`")),
        }
    }

    pub fn ruling(&self, policy: &Policy) -> Ruling {
        let blocking = |reason| (ReleaseStatus::Blocked, reason);
        let mut reasons = validity::problems(&self.bundle).into_iter().map(blocking).collect_vec();
        reasons.extend(self.findings.iter().filter_map(security_reason));
        let mut close_tiers = Vec::new();
        match self.current_results(policy) {
            Err(reason) => reasons.push(blocking(reason)),
            Ok(results) => {
                let figures = Figures::of(results);
                reasons.extend(missing(results, &figures).into_iter().map(blocking));
                let shortfalls = |tiers: [Passes; 3]| {
                    let [easy, medium, hard] = tiers.map(|passes| passes.rate);
                    let (note, stability) = (figures.candidate.note, figures.candidate.stability);
                    policy.thresholds.shortfalls(&Scores {
                        easy,
                        medium,
                        hard,
                        coverage: figures.coverage,
                        note,
                        stability,
                    })
                };
                let status_with = |tiers| status(&reasons).min(status(&shortfalls(tiers)));
                let tiers = figures.candidate.tiers();
                let is_close = |tier: &Tier| flips(tiers, *tier).any(|other| status_with(other) != status_with(tiers));
                close_tiers.extend(Tier::ALL.into_iter().filter(is_close));
                reasons.extend(shortfalls(tiers));
            }
        }
        reasons.sort_by_key(|(status, _)| *status);
        let (name, status) = (self.bundle.name.clone(), status(&reasons));
        Ruling { name, status, reasons: reasons.into_iter().map(|(_, reason)| reason).collect(), close_tiers }
    }
}

impl Ruling {
    /// A skill that the baseline does not know is worse only if it is blocked.
    pub fn is_worse_than(&self, before: Option<ReleaseStatus>) -> bool {
        self.status < before.unwrap_or(ReleaseStatus::Provisional)
    }
}

fn status(reasons: &[(ReleaseStatus, String)]) -> ReleaseStatus {
    reasons.iter().map(|(status, _)| *status).min().unwrap_or(ReleaseStatus::Certified)
}

fn security_reason(found: &SkillFinding) -> Option<(ReleaseStatus, String)> {
    let limits =
        [(Severity::High, "high", ReleaseStatus::Blocked), (Severity::Medium, "medium", ReleaseStatus::Provisional)];
    let (_, severity, status) = limits.into_iter().find(|(severity, ..)| found.is_open(*severity))?;
    let Finding { rule, file, line, .. } = &found.finding;
    Some((status, format!("security: {rule} ({severity}) in {file}, line {line}")))
}

fn missing(results: &Results, figures: &Figures) -> Vec<String> {
    let empty = Tier::ALL.into_iter().filter(|&tier| results.cases.iter().all(|case| case.tier != tier));
    let mut missing = empty.map(|tier| format!("{} cases", tier.name())).collect_vec();
    let unfinished = figures.candidate.unfinished_runs;
    let others = [
        (unfinished > 0, format!("{unfinished} of the candidate's runs, which ended in an error or were not reached")),
        (results.basis.judge.is_none(), "the judge's grades, since only assertions were checked".into()),
        (figures.coverage.is_none(), "claims coverage".into()),
        (
            results.produces_documents == Some(true) && figures.candidate.note.is_none(),
            "the note judge's scores".into(),
        ),
        (results.repeats < 2, "stability, which takes at least two repeats".into()),
    ];
    missing.extend(others.into_iter().filter(|(is_missing, _)| *is_missing).map(|(_, what)| what));
    missing.into_iter().map(|what| format!("missing: {what}")).collect()
}

/// The counts with one case of `tier` going the other way.
fn flips(tiers: [Passes; 3], tier: Tier) -> impl Iterator<Item = [Passes; 3]> {
    let Passes { passed, failed, errors, .. } = tiers[tier as usize];
    let lost = passed.checked_sub(1).map(|passed| Passes::new(passed, failed + 1, errors));
    let won = failed.checked_sub(1).map(|failed| Passes::new(passed + 1, failed, errors));
    lost.into_iter().chain(won).map(move |passes| {
        let mut tiers = tiers;
        tiers[tier as usize] = passes;
        tiers
    })
}
