//! Runs a suite without the skill, with its reference and with the candidate, and grades what comes back.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use futures::StreamExt;
use itertools::Itertools;
use serde::Serialize;

use super::options::RunOptions;
use super::plan::{Estimate, Plan};
use super::{Bench, Shelf, generate, no_model, release};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::gate::findings::findings;
use crate::domain::gate::results::{Answer, Grade, Results, Run};
use crate::domain::gate::ruling::Ruling;
use crate::domain::gate::summary::Figures;
use crate::domain::progress::Unit;
use crate::domain::scan::Severity;
use crate::models::chat::ASSUMED_CONTEXT_TOKENS;
use crate::models::evals::runner::{self, Task};
use crate::models::evals::{claims, judge};
use crate::models::meter::estimate_tokens;

const SAVE_EVERY: Duration = Duration::from_secs(10);
/// After this many runs in a row have found the service away, the rest are not tried.
const OUTAGE_RUNS: usize = 5;

#[derive(Debug, Serialize)]
pub struct Evaluation {
    #[serde(flatten)]
    pub ruling: Ruling,
    #[serde(flatten)]
    pub figures: Figures,
    pub runs: usize,
    /// Runs that needed no call.
    pub cached: usize,
    /// What left work unfinished: the error that stopped it, or else the first.
    #[serde(skip)]
    pub error: Option<Error>,
}

pub async fn estimate(bench: &Bench<'_>, shelf: &Shelf<'_>, options: RunOptions) -> Result<Estimate> {
    let (plan, results) = Plan::new(bench, shelf, options).await?;
    plan.estimate(bench, &results)
}

/// Whatever is finished is saved, and is not run again.
///
/// `options` loses `fresh` and `add_cases` as they are carried out, so that trying again does neither twice.
pub async fn run(bench: &Bench<'_>, shelf: &Shelf<'_>, options: &mut RunOptions) -> Result<Evaluation> {
    let evaluation = evaluate(bench, shelf, options).await?;
    if evaluation.error.is_some() || options.add_cases == 0 || evaluation.ruling.close_tiers.is_empty() {
        return Ok(evaluation);
    }
    let tiers = evaluation.ruling.close_tiers.repeat(std::mem::take(&mut options.add_cases));
    generate::add(bench, shelf, &tiers, shelf.require_suite().await?, false).await?;
    Ok(Evaluation { cached: evaluation.cached, ..evaluate(bench, shelf, options).await? })
}

async fn evaluate(bench: &Bench<'_>, shelf: &Shelf<'_>, options: &mut RunOptions) -> Result<Evaluation> {
    bench.settings.gate.validate()?;
    let (plan, mut results) = Plan::new(bench, shelf, *options).await?;
    if let Some(agent) = &bench.agent {
        agent.require_without(&plan.candidate.name)?;
        let accepted = shelf.accepted().await?;
        let mut found = plan.reference.iter().chain([&plan.candidate]).flat_map(|bundle| findings(bundle, &accepted));
        if found.any(|found| found.is_open(Severity::High)) {
            let refusal =
                Error::invalid("the skill or its reference has a high-severity finding, so no agent is given it");
            return Err(refusal.with_hint("`skillmill scan` shows it."));
        }
    }
    let session = Session {
        bench,
        plan,
        options: *options,
        steps_before: results.steps_done(),
        is_stopped: AtomicBool::new(false),
    };
    let mut error = session.cover(&mut results).await.err();
    session.plan.decide_notes(&mut results);
    let cached = results.runs.iter().filter(|run| results.is_finished(run)).count();
    if !error.as_ref().is_some_and(|error| bench.must_stop(error)) {
        error = session.run_all(shelf, &mut results).await?.or(error);
    }
    let is_blank = results.claims.is_none() && results.steps_done() == 0;
    if let Some(error) = error.take_if(|error| session.only_loses(&results) || is_blank && bench.must_stop(error)) {
        return Err(error);
    }
    shelf.save_results(&results).await?;
    options.fresh = false;
    let ruling = release::gate(bench, std::slice::from_ref(shelf)).await?.remove(0);
    Ok(Evaluation { ruling, figures: Figures::of(&results), runs: results.runs.len(), cached, error })
}

struct Session<'a> {
    bench: &'a Bench<'a>,
    plan: Plan<'a>,
    options: RunOptions,
    steps_before: usize,
    is_stopped: AtomicBool,
}

impl Session<'_> {
    /// A key that is turned down, or a runner that does not start, must not cost the results that were there.
    fn only_loses(&self, results: &Results) -> bool {
        self.plan.displaces && results.steps_done() == self.steps_before
    }

    async fn cover(&self, results: &mut Results) -> Result<()> {
        let Some(examiner) = self.plan.examiner.as_ref().filter(|_| results.basis.judge.is_some()) else {
            return Ok(());
        };
        let (chat, meter) = (examiner.chat(), examiner.meter(&self.bench.cap));
        let listed = match &mut results.claims {
            Some(listed) => listed,
            none => none.insert(claims::list(chat, &meter, self.plan.candidate.instructions()?).await?),
        };
        if listed.claims.iter().any(|claim| claim.cases.is_none()) {
            claims::match_cases(chat, &meter, &mut listed.claims, &results.cases).await?;
        }
        Ok(())
    }

    async fn run_all(&self, shelf: &Shelf<'_>, results: &mut Results) -> Result<Option<Error>> {
        let open = results.runs.iter().enumerate().filter(|(_, run)| !results.is_finished(run));
        let attempts = open.map(|(index, run)| self.attempt(index, run.clone(), results.wants_note(run))).collect_vec();
        let allowed = self.plan.examiner.as_ref().map_or(u32::MAX, |examiner| examiner.chat().account().concurrency);
        let (task, total) = (format!("Running {}", shelf.name()), attempts.len() as u64);
        let mut attempts =
            futures::stream::iter(attempts).buffer_unordered(self.options.concurrency.min(allowed as usize));
        let (mut worst, mut outage, mut done, mut saved) = (None, 0, 0, Instant::now());
        while let Some((index, run, error)) = attempts.next().await {
            results.runs[index] = run;
            outage =
                if error.as_ref().is_some_and(|error| error.kind == ErrorKind::Unavailable) { outage + 1 } else { 0 };
            let stops = error.as_ref().is_some_and(|error| self.bench.must_stop(error) || outage >= OUTAGE_RUNS);
            worst = if stops && !self.is_stopped.swap(true, Relaxed) { error } else { worst.or(error) };
            done += 1;
            self.bench.progress.update(&task, done, Some(total), Unit::Items);
            if saved.elapsed() >= SAVE_EVERY && !self.only_loses(results) {
                shelf.save_results(results).await?;
                saved = Instant::now();
            }
        }
        Ok(worst)
    }

    async fn attempt(&self, index: usize, mut run: Run, wants_note: bool) -> (usize, Run, Option<Error>) {
        let error = if self.is_stopped.load(Relaxed) { None } else { self.finish(&mut run, wants_note).await.err() };
        run.error = error.as_ref().map(|error| error.message.clone());
        (index, run, error)
    }

    /// Each step is kept, so an error of the judge does not cost the answer.
    async fn finish(&self, run: &mut Run, wants_note: bool) -> Result<()> {
        let task = self.plan.task(run)?;
        let output = match &mut run.answer {
            Some(answer) => &answer.text,
            none => &none.insert(self.answer(&task).await?).text,
        };
        let judge = self.plan.examiner.as_ref().filter(|_| !self.options.assertions_only);
        if run.grade.is_none() {
            let (requirements, level) = match judge.filter(|_| !task.case.requirements.is_empty()) {
                Some(judge) => judge::grade(judge.chat(), &judge.meter(&self.bench.cap), &task, output).await?,
                None if task.case.assertions.is_empty() => {
                    return Err(Error::invalid("the case has no assertion, and there is no judge"));
                }
                None => (Vec::new(), None),
            };
            let assertions = task.case.assertions.iter().map(|assertion| assertion.holds(output)).collect();
            run.grade = Some(Grade { assertions, requirements, level });
        }
        if let Some(judge) = judge.filter(|_| wants_note && run.note.is_none()) {
            run.note = Some(judge::score_note(judge.chat(), &judge.meter(&self.bench.cap), &task, output).await?);
        }
        Ok(())
    }

    async fn answer(&self, task: &Task<'_>) -> Result<Answer> {
        if let Some(agent) = &self.bench.agent {
            let prompt = task.prompt(ASSUMED_CONTEXT_TOKENS, None)?;
            let most = estimate_tokens(&prompt.system) + estimate_tokens(&prompt.user) + prompt.max_reply_tokens;
            let reservation = self.bench.cap.reserve(most as u64).await?;
            return agent.answer(task).await.inspect(|answer| reservation.spend(answer.tokens));
        }
        let examiner = self.plan.examiner.as_ref().ok_or_else(no_model)?;
        let meter = examiner.meter(&self.bench.cap);
        let text = runner::answer(examiner.chat(), &meter, task, self.options.cut_at).await?;
        Ok(Answer { text, tokens: meter.tokens(), millis: meter.millis() })
    }
}
