//! The runs that a suite takes, what earlier results already hold of them, and what the rest would cost.

use std::collections::HashSet;

use itertools::{Itertools, iproduct};
use serde::Serialize;
use utoipa::ToSchema;

use super::options::RunOptions;
use super::{Bench, Examiner, Shelf, no_model};
use crate::domain::error::Result;
use crate::domain::gate::bundle::Bundle;
use crate::domain::gate::digest;
use crate::domain::gate::results::{Arm, Basis, Cache, CachedClaims, Results, Run, RunnerId};
use crate::domain::gate::suite::{Case, Suite};
use crate::models::chat::{ASSUMED_CONTEXT_TOKENS, Prompt};
use crate::models::evals::runner::Task;
use crate::models::evals::{claims, judge};
use crate::models::meter::{Usage, estimate_tokens};

/// What an estimate takes an output to be.
const TYPICAL_OUTPUT_TOKENS: usize = 600;

pub(super) struct Plan<'a> {
    pub examiner: Option<Examiner<'a>>,
    pub candidate: Bundle,
    pub reference: Option<Bundle>,
    pub suite: Suite,
    /// Whether saving would put aside results that are there.
    pub displaces: bool,
}

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Estimate {
    pub runs: usize,
    /// Runs that earlier results have finished.
    pub cached: usize,
    pub calls: usize,
    pub tokens: usize,
    /// Null without a price for the model.
    pub cost: Option<f64>,
}

impl<'a> Plan<'a> {
    /// Also gives the results as far as they can be had without a call.
    pub async fn new(bench: &'a Bench<'_>, shelf: &Shelf<'a>, options: RunOptions) -> Result<(Self, Results)> {
        let (examiner, candidate) = (bench.examiner(shelf).await?, shelf.bundle().await?);
        let model = examiner.as_ref().map(|examiner| examiner.chat().model().to_owned());
        let runner = match &bench.agent {
            Some(agent) => agent.id(),
            None => RunnerId::Model { name: model.clone().ok_or_else(no_model)?, cut_at: options.cut_at },
        };
        candidate.instructions()?;
        let (suite, reference) = (shelf.require_suite().await?, shelf.reference().await?);
        let mut plan = Self { examiner, candidate, suite, reference, displaces: false };
        let basis = Basis {
            skill: plan.candidate.digest(),
            reference: plan.reference.as_ref().unwrap_or(&plan.candidate).digest(),
            suite: plan.suite.digest(&plan.candidate),
            runner,
            judge: model.filter(|_| !options.assertions_only),
        };
        let (repeats, cases) = (options.repeats, plan.suite.cases.clone());
        let mut results = Results {
            basis,
            repeats,
            cases,
            claims: None,
            produces_documents: None,
            runs: Vec::new(),
            cache: Cache::default(),
        };
        results.runs = plan.runs(&results)?;
        // Results that cannot be read are what this run is about to replace.
        if let Some(earlier) = shelf.results().await.ok().flatten() {
            plan.displaces = options.fresh || earlier.basis != results.basis;
            reuse(&mut results, earlier, options.fresh);
        }
        plan.decide_notes(&mut results);
        Ok((plan, results))
    }

    pub fn decide_notes(&self, results: &mut Results) {
        let judged = results.claims.as_ref().map(|claims| claims.produces_documents);
        results.produces_documents = self.suite.produces_documents.or(judged);
    }

    /// Arm by arm, so that a service can reuse the opening that an arm's prompts share.
    fn runs(&self, results: &Results) -> Result<Vec<Run>> {
        let Basis { skill, reference, runner, judge, .. } = &results.basis;
        self.suite.require_inputs(&self.candidate)?;
        let cases = self.suite.cases.iter().map(|case| (case, case.input_digests(&self.candidate))).collect_vec();
        let arms = [(Arm::Candidate, Some(skill)), (Arm::Vanilla, None), (Arm::Reference, Some(reference))];
        let arms = arms.into_iter().filter(|(arm, _)| results.stand_in(*arm) == *arm);
        let runs = iproduct!(arms, &cases, 0..results.repeats).map(|((arm, version), (case, inputs), repeat)| {
            let answer_key = digest(&(runner, version, &case.id, &case.system_prompt, &case.prompt, inputs, repeat));
            let grade_key = digest(&(&answer_key, judge, case));
            Run {
                case: case.id.clone(),
                arm,
                repeat,
                answer_key,
                grade_key,
                answer: None,
                grade: None,
                note: None,
                error: None,
            }
        });
        Ok(runs.collect())
    }

    pub fn task(&self, run: &Run) -> Result<Task<'_>> {
        let case = self.suite.cases.iter().find(|case| case.id == run.case).expect("the runs are those of the suite");
        let skill = match run.arm {
            Arm::Vanilla => None,
            Arm::Reference => self.reference.as_ref(),
            Arm::Candidate => Some(&self.candidate),
        };
        Ok(Task { case, inputs: case.inputs(&self.candidate)?, skill })
    }

    /// Until it is known whether the skill writes documents, the note judge is counted in.
    pub fn estimate(&self, bench: &Bench, results: &Results) -> Result<Estimate> {
        let results = &Results { produces_documents: results.produces_documents.or(Some(true)), ..results.clone() };
        let is_judged = results.basis.judge.is_some();
        let size = |prompt: Prompt| estimate_tokens(&prompt.system) + estimate_tokens(&prompt.user);
        let judging = |prompt: Prompt, unseen: usize| (prompt.max_reply_tokens / 2, size(prompt) + unseen);
        let mut calls = Vec::new();
        let claims = results.claims.as_ref().map(|claims| &claims.claims[..]);
        if is_judged && claims.is_none() {
            calls.push(judging(claims::listing_prompt(self.candidate.instructions()?), 0));
        }
        if is_judged && claims.is_none_or(|claims| claims.iter().any(|claim| claim.cases.is_none())) {
            calls.push(judging(claims::matching_prompt(claims.unwrap_or_default(), &results.cases), 0));
        }
        let context_tokens = bench.settings.model.context_tokens.unwrap_or(ASSUMED_CONTEXT_TOKENS);
        let open = results.runs.iter().filter(|run| !results.is_finished(run)).collect_vec();
        for run in &open {
            let task = self.task(run)?;
            let output = run.answer.as_ref().map_or(TYPICAL_OUTPUT_TOKENS, |answer| estimate_tokens(&answer.text));
            if run.answer.is_none() {
                calls.push((output, size(task.prompt(context_tokens, None)?)));
            }
            if is_judged && run.grade.is_none() && !task.case.requirements.is_empty() {
                calls.push(judging(judge::grading_prompt(&task, ""), output));
            }
            if results.wants_note(run) && run.note.is_none() {
                calls.push(judging(judge::note_prompt(&task, ""), output));
            }
        }
        let (replies, prompts) = calls.iter().fold((0, 0), |sum, call| (sum.0 + call.0, sum.1 + call.1));
        let usage = Usage { prompt_tokens: prompts as i64, completion_tokens: replies as i64, cached_tokens: 0 };
        let price = self.examiner.as_ref().and_then(|examiner| bench.settings.prices.get(examiner.chat().model()));
        Ok(Estimate {
            runs: results.runs.len(),
            cached: results.runs.len() - open.len(),
            calls: calls.len(),
            tokens: prompts + replies,
            cost: price.map(|price| usage.cost(price)),
        })
    }
}

/// Takes from `earlier` what still holds, and keeps as cache what another runner or judge could use.
///
/// Keys know nothing of arms, so the runs of a candidate serve again once it has become the reference.
fn reuse(results: &mut Results, earlier: Results, is_fresh: bool) {
    let Results { basis, cases, claims, runs, cache, .. } = earlier;
    let known = runs.into_iter().chain(cache.runs).filter(|run| run.answer.is_some()).collect_vec();
    let by_answer = known.iter().into_group_map_by(|run| run.answer_key.as_str());
    for run in results.runs.iter_mut().filter(|_| !is_fresh) {
        let Some(olds) = by_answer.get(run.answer_key.as_str()) else { continue };
        // A grade goes with the very answer that it was given for.
        let same = olds.iter().find(|old| old.grade_key == run.grade_key);
        run.answer = same.unwrap_or(&olds[0]).answer.clone();
        (run.grade, run.note) = same.map(|old| (old.grade.clone(), old.note.clone())).unwrap_or_default();
    }

    // Forgetting finds results by their cases, so a run must not outlast its case.
    let lasts = |case: &&Case| basis.skill == results.basis.skill && results.cases.contains(case);
    let lasting: HashSet<&String> = cases.iter().filter(lasts).map(|case| &case.id).collect();
    let answers: HashSet<&String> = results.runs.iter().map(|run| &run.answer_key).collect();
    let grades: HashSet<&String> = results.runs.iter().map(|run| &run.grade_key).collect();
    let is_replaced = |run: &Run| grades.contains(&run.grade_key) || is_fresh && answers.contains(&run.answer_key);
    results.cache.runs = known.into_iter().filter(|run| lasting.contains(&run.case) && !is_replaced(run)).collect();

    let listed = claims.map(|claims| CachedClaims { basis, claims }).into_iter().chain(cache.claims);
    for mut old in listed.filter(|old| old.basis.skill == results.basis.skill) {
        if old.basis.judge != results.basis.judge {
            results.cache.claims.push(old);
        } else if !is_fresh {
            if old.basis.suite != results.basis.suite {
                old.claims.claims.iter_mut().for_each(|claim| claim.cases = None);
            }
            results.claims = Some(old.claims);
        }
    }
}
