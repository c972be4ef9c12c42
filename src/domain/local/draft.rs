//! Drafts a skill from what recurs in its atoms.

use std::collections::HashMap;

use itertools::Itertools;

use super::naming::naming;
use super::ordering::{Recurring, Sighting, Step, in_usual_order, sightings};
use super::remarks::{by_typicality, paraphrases, wording};
use super::tool_steps::tool_steps;
use crate::domain::atom::{Atom, LessonKind};
use crate::domain::proposal::{Edit, NewRule, Proposal};
use crate::domain::skill::{Rule, RuleKind};
use crate::domain::text::Tongue;
use crate::domain::text::words::{overlap, terms};
use crate::domain::vector::Meanings;

/// Enough atoms to see what is usual. More would only cost embeddings.
const SAMPLE: usize = 40;
const MOST_STEPS: usize = 14;
const MOST_OBSTACLES: usize = 4;
const MOST_TRIGGERS: usize = 3;

/// What a draft is made from.
pub struct Material<'a> {
    /// Newest first.
    pub atoms: &'a [Atom],
    /// The learned lines of the current text, in its order.
    pub lines: &'a [&'a Rule],
    /// The share of the user's other atoms that have each term.
    pub elsewhere: &'a HashMap<String, f32>,
}

impl<'a> Material<'a> {
    /// The texts whose meanings drafting needs.
    pub fn texts(&self) -> Vec<String> {
        let kinds = [
            LessonKind::Question,
            LessonKind::Statement,
            LessonKind::Step,
            LessonKind::Obstacle,
            LessonKind::Correction,
        ];
        kinds.into_iter().flat_map(|kind| self.remarks(kind)).map(|sighting| sighting.lesson.text.clone()).collect()
    }

    fn successes(&self) -> Vec<&'a Atom> {
        self.atoms.iter().filter(|atom| atom.went_well()).take(SAMPLE).collect()
    }

    fn remarks(&self, kind: LessonKind) -> Vec<Sighting<'a>> {
        let atoms = if kind.is_step() { self.successes() } else { self.atoms.iter().collect() };
        let of_kind = sightings(&atoms).into_iter().filter(|sighting| sighting.lesson.kind == kind);
        let per_atom = of_kind.chunk_by(|sighting| sighting.atom.id);
        per_atom.into_iter().flat_map(|(_, sightings)| sightings.take(12)).take(400).collect()
    }
}

pub fn draft(material: &Material<'_>, meanings: &Meanings) -> Proposal {
    let all: Vec<&Atom> = material.atoms.iter().collect();
    let requests = material.remarks(LessonKind::Request);
    let tongue = Tongue::of(&requests.iter().map(|request| &request.lesson.text).join(" "));
    let triggers = triggers(&requests, tongue);
    let steps = steps(material, meanings, tongue);
    let naming = triggers.first().and_then(|example| naming(&all, example, material.elsewhere, tongue));

    // Corrections come first, so that they are among the few changes that a later draft may make.
    let mut edits: Vec<Edit> =
        pitfalls(material, meanings, tongue).into_iter().map(|rule| Edit::Add { rule, before: None }).collect();
    let kept: Vec<Option<&Rule>> = steps.iter().map(|step| step.same_in(material.lines.iter().copied())).collect();
    for (index, rule) in steps.into_iter().enumerate() {
        edits.push(Edit::Add { rule, before: kept[index..].iter().flatten().next().map(|next| next.text.clone()) });
    }
    // A step goes only when a full sample of later work has done without it.
    let sample = material.successes();
    let is_stale = |line: &&&Rule| {
        let is_in_sample = line.evidence.iter().any(|evidence| sample.iter().any(|atom| atom.id == evidence.atom_id));
        line.kind == RuleKind::Step
            && sample.len() == SAMPLE
            && !is_in_sample
            && !kept.iter().flatten().any(|kept| kept.id == line.id)
    };
    edits.extend(material.lines.iter().filter(is_stale).map(|line| Edit::Remove { old: line.text.clone() }));
    let room =
        MOST_TRIGGERS.saturating_sub(material.lines.iter().filter(|line| line.kind == RuleKind::Trigger).count());
    edits.extend(triggers.into_iter().take(room).map(|rule| Edit::Add { rule, before: None }));
    Proposal { naming, edits }
}

fn quoted(text: &str, tongue: Tongue) -> String {
    tongue.pick(format!("\"{}\"", text.replace('"', "'")), format!("“{text}”"))
}

/// Typical requests that differ from each other.
fn triggers(requests: &[Sighting<'_>], tongue: Tongue) -> Vec<NewRule> {
    let mut chosen: Vec<&str> = Vec::new();
    for typical in by_typicality(&requests.iter().map(|request| request.lesson.text.as_str()).collect_vec()) {
        let own = terms(typical.text);
        let is_new = chosen.iter().all(|other| overlap(&own, &terms(other)) < 0.6);
        if chosen.len() < MOST_TRIGGERS && is_new && (chosen.is_empty() || typical.shared >= 0.3 && own.len() > 1) {
            chosen.push(typical.text);
        }
    }
    let rule = |text: &str| {
        let seen = Recurring::new(requests.iter().copied().filter(|request| request.lesson.text == text));
        NewRule::new(RuleKind::Trigger, &quoted(text, tongue), seen.evidence())
    };
    chosen.into_iter().map(rule).collect()
}

fn steps(material: &Material<'_>, meanings: &Meanings, tongue: Tongue) -> Vec<NewRule> {
    let sample = material.successes();
    // Among few atoms, two that agree make a habit. Among many, a smaller share does, as procedures branch.
    let needed = 2.max((sample.len() as f32 * 0.16).ceil() as usize).max(sample.len().min(12).div_ceil(4));
    let mut steps = tool_steps(&sightings(&sample), needed, tongue);
    for kind in [LessonKind::Step, LessonKind::Question, LessonKind::Statement] {
        for seen in
            paraphrases(&material.remarks(kind), meanings).into_iter().filter(|seen| seen.conversations() >= needed)
        {
            let typical = wording(&seen);
            let said = quoted(typical.text, tongue);
            let text = match kind {
                LessonKind::Step => format!("{}{}", typical.text, tongue.pick(".", "。")),
                LessonKind::Question => tongue.pick(format!("Ask: {said}"), format!("询问：{said}")),
                // A result that is worded anew each time is the task's content, and no step.
                _ if typical.shared < 0.75 || seen.conversations() < 3 => continue,
                _ => tongue.pick(format!("Report, for example: {said}"), format!("告知结果，例如：{said}")),
            };
            steps.push(Step { text, seen });
        }
    }
    steps.extend(layout(&material.remarks(LessonKind::Heading), needed.max(sample.len() * 2 / 5), tongue));
    steps.sort_by_key(|step| std::cmp::Reverse(step.seen.0.len()));
    steps.truncate(MOST_STEPS);
    in_usual_order(steps)
        .into_iter()
        .map(|step| NewRule::new(RuleKind::Step, &step.text, step.seen.evidence()))
        .collect()
}

/// The headings that the result usually has.
fn layout<'a>(headings: &[Sighting<'a>], needed: usize, tongue: Tongue) -> Option<Step<'a>> {
    let by_title = headings.iter().copied().into_group_map_by(|sighting| sighting.lesson.text.to_lowercase());
    let titles =
        by_title.into_iter().sorted_by(|left, right| left.0.cmp(&right.0)).map(|(_, seen)| Recurring::new(seen));
    let usual = titles
        .filter(|seen| seen.conversations() >= needed)
        .map(|seen| Step { text: seen.0[0].lesson.text.clone(), seen });
    let usual = Some(in_usual_order(usual.collect())).filter(|usual| usual.len() > 1)?;
    let titles = usual.iter().map(|heading| &heading.text).join(tongue.pick(", ", "、"));
    let text = tongue.pick(format!("Lay the result out under: {titles}."), format!("按这些部分组织结果：{titles}。"));
    Some(Step { text, seen: Recurring::new(usual.iter().flat_map(|heading| heading.seen.0.iter().copied())) })
}

fn pitfalls(material: &Material<'_>, meanings: &Meanings, tongue: Tongue) -> Vec<NewRule> {
    let rule = |text: &str, seen: &Recurring| NewRule::new(RuleKind::Pitfall, text, seen.evidence());
    // One correction is a lesson when there are few tasks. Among many, it is one person's remark on one day.
    let needed = if material.atoms.len() > 15 { 2 } else { 1 };
    let corrections = paraphrases(&material.remarks(LessonKind::Correction), meanings);
    let is_lesson = |seen: &&Recurring| {
        seen.conversations() >= needed
            || seen.0.iter().any(|sighting| sighting.atom.went_well() && terms(&sighting.lesson.text).len() > 2)
    };
    let corrected = corrections.iter().filter(is_lesson).map(|seen| rule(wording(seen).text, seen));
    let obstacles = paraphrases(&material.remarks(LessonKind::Obstacle), meanings);
    let recurring =
        obstacles.iter().filter(|seen| seen.conversations() >= 2.max(material.atoms.len() / 25)).take(MOST_OBSTACLES);
    let expected = recurring.map(|seen| {
        let said = quoted(wording(seen).text, tongue);
        rule(
            &tongue.pick(
                format!("It may not be possible. Then say so: {said}"),
                format!("可能无法满足，此时如实说明：{said}"),
            ),
            seen,
        )
    });
    corrected.chain(expected).collect()
}
