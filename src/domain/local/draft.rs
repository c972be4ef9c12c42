//! Drafts a skill from what recurs in its atoms.

use std::collections::HashMap;

use itertools::Itertools;

use super::chore::Chore;
use super::naming::{Topic, Vocabulary};
use super::ordering::{Recurring, Sighting, Step, in_usual_order, sightings};
use super::remarks::{by_typicality, distinct, near_copies, paraphrases, wording};
use super::tool_steps::tool_steps;
use crate::domain::atom::{Atom, LessonKind, Subject};
use crate::domain::pattern::pattern;
use crate::domain::proposal::{Edit, NewRule, Proposal};
use crate::domain::skill::{Rule, RuleKind};
use crate::domain::text::language::{cues, is_order};
use crate::domain::text::words::{overlap, terms};
use crate::domain::text::{Tongue, shell, uncapitalised};
use crate::domain::vector::Meanings;

/// Enough atoms to see what is usual. More would only cost embeddings.
const SAMPLE: usize = 40;
const MOST_STEPS: usize = 12;
const MOST_OBSTACLES: usize = 4;
const MOST_STATEMENTS: usize = 3;
const MOST_TRIGGERS: usize = 3;

/// What a draft is made from.
pub struct Material<'a> {
    /// Newest first.
    pub atoms: &'a [Atom],
    /// The learned lines of the current text, in its order.
    pub lines: &'a [&'a Rule],
    /// The share of the user's other atoms that have each term.
    pub elsewhere: &'a HashMap<String, f32>,
    /// The one project that all the atoms are from.
    pub project: Option<&'a str>,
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
        kinds
            .into_iter()
            .flat_map(|kind| self.remarks(kind))
            .map(|sighting| sighting.lesson.text.clone())
            .chain(self.vocabulary().texts())
            .collect()
    }

    fn vocabulary(&self) -> Vocabulary<'a> {
        Vocabulary::of(self.atoms, self.elsewhere)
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
    let requests = material.remarks(LessonKind::Request);
    let tongue = Tongue::of(&requests.iter().map(|request| &request.lesson.text).join(" "));
    let chore = Chore::of(material.atoms, material.elsewhere);
    let topic = material.vocabulary().topic(&chore, meanings);
    let checks =
        chore.as_checks(material.project, tongue).filter(|_| topic.as_ref().is_none_or(|topic| !topic.is_asked_for));
    let topic = topic.filter(|_| checks.is_none());
    let is_chore = chore.main_command().is_some();
    let triggers = topic.as_ref().map(|topic| triggers(&requests, topic, is_chore, tongue)).unwrap_or_default();
    let mut steps = steps(material, meanings, tongue);
    // The change that comes before the checks is another one each time.
    steps.retain(|step| checks.is_none() || pattern!("[Rr]un `|运行").is_match(&step.text));
    let pitfalls = pitfalls(material, meanings, tongue);
    let naming = topic.filter(|_| !triggers.is_empty()).map(|topic| {
        let title = format!("{}{}", topic.title(), tongue.pick(".", "。"));
        let plain = NewRule::new(RuleKind::Description, &title, Recurring::new(requests).evidence());
        topic.naming(
            chore.described(&topic.title(), material.project, tongue).unwrap_or(plain),
            &triggers,
            material.project,
        )
    });
    let naming = naming.or(checks).filter(|_| is_worth_a_skill(material, steps.len() + pitfalls.len()));

    // Corrections come first, so that they are among the few changes that a later draft may make.
    let mut edits: Vec<Edit> = pitfalls.into_iter().map(|rule| Edit::Add { rule, before: None }).collect();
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

/// Whether the atoms are work and not talk, and show more than one thing by chance.
fn is_worth_a_skill(material: &Material<'_>, lines: usize) -> bool {
    use LessonKind::{Command, Correction, Heading, Preference, Request, ToolCall};
    let has = |atom: &Atom, kinds: &[LessonKind]| atom.lessons.iter().any(|lesson| kinds.contains(&lesson.kind));
    let is_work = |atom: &&Atom| {
        let is_asked_for =
            atom.lessons_of(Request).any(|request| cues().request.marks(&request.text) || is_order(&request.text));
        is_asked_for || has(atom, &[Command, ToolCall, Heading, Preference])
    };
    let is_enough = lines > 1
        || material.atoms.len() >= 8
        || material.atoms.iter().any(|atom| has(atom, &[Command, Correction, Preference]));
    is_enough && material.atoms.iter().filter(is_work).count() * 4 >= material.atoms.len()
}

fn quoted(text: &str, tongue: Tongue) -> String {
    tongue.pick(format!("\"{}\"", text.replace('"', "'")), format!("“{text}”"))
}

/// Typical requests that name the topic and differ from each other. A chore's commands vouch for any of its requests.
fn triggers(requests: &[Sighting<'_>], topic: &Topic, is_chore: bool, tongue: Tongue) -> Vec<NewRule> {
    let mut chosen: Vec<&str> = Vec::new();
    let mut typical = by_typicality(&requests.iter().map(|request| request.lesson.text.as_str()).collect_vec());
    typical.sort_by_key(|typical| {
        let flaws = [
            typical.text.contains('<'),
            typical.text.len() > 100,
            !cues().request.marks(typical.text) && !is_order(typical.text),
        ];
        flaws.into_iter().filter(|flaw| *flaw).count() + [4, 1, 0][topic.words_in(typical.text).min(2)]
    });
    for typical in typical {
        let own = terms(typical.text);
        let is_new = chosen.iter().all(|other| overlap(&own, &terms(other)) < 0.6);
        // With many blanks it reads as a form, and no longer as a request.
        let is_readable = typical.text.matches('<').count() <= 2;
        if chosen.len() < MOST_TRIGGERS
            && is_new
            && (chosen.is_empty() || is_readable && (is_chore || topic.words_in(typical.text) > 0) && own.len() > 1)
        {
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
    let needed = sample.len().div_ceil(4).clamp(2, 4);
    let mut steps = tool_steps(&sightings(&sample), sample.len(), needed, tongue);
    let runs_commands = steps.iter().any(|step| step.seen.0[0].lesson.kind == LessonKind::Command);
    let recurring = |kind, needed| {
        paraphrases(&material.remarks(kind), meanings).into_iter().filter(move |seen| seen.conversations() >= needed)
    };
    for seen in recurring(LessonKind::Step, needed) {
        steps.push(Step { text: format!("{}{}", wording(&seen).text, tongue.pick(".", "。")), seen });
    }
    // Users mostly give unasked what is needed, so a question is rarer than other steps. Its words vouch for it.
    let is_habit =
        |seen: &Recurring| seen.conversations() >= needed.min(3) || sample.len() <= 20 && wording(seen).shared == 1.0;
    for seen in distinct(recurring(LessonKind::Question, 2).filter(is_habit), 0.8) {
        let said = quoted(wording(&seen).text, tongue);
        steps.push(Step { text: tongue.pick(format!("Ask: {said}"), format!("询问：{said}")), seen });
    }
    // A result that is worded anew each time is the task's content, and no step.
    let statements = recurring(LessonKind::Statement, 3.max(sample.len() / 3)).filter(|seen| {
        wording(seen).shared >= 0.75
            && wording(seen).text.ends_with(['.', '!', '。', '！'])
            && wording(seen).text.matches('<').count() <= terms(wording(seen).text).len() + 1
    });
    // An agent reports on the commands that it ran without being told to.
    for seen in statements.take(if runs_commands { 0 } else { MOST_STATEMENTS }) {
        let said = quoted(wording(&seen).text, tongue);
        steps.push(Step {
            text: tongue.pick(format!("Tell the user, as in: {said}"), format!("告知用户，例如：{said}")),
            seen,
        });
    }
    let reports = steps.iter().filter_map(|call| report(call, &steps, 3.max(sample.len() / 2), tongue)).collect_vec();
    steps.extend(reports);
    steps.extend(layout(&material.remarks(LessonKind::Heading), needed.max(sample.len() * 2 / 5), tongue));
    steps.sort_by_key(|step| std::cmp::Reverse(step.seen.0.len()));
    steps.truncate(MOST_STEPS);
    let rule = |Step { text, seen }| {
        let is_usual = sample.len() < if runs_commands { 4 } else { 8 }
            || seen.0.len() * 3 >= sample.len() * 2
            || runs_commands && seen.0.len() * 2 > sample.len();
        let text =
            if is_usual { text } else { tongue.pick("If needed, ", "必要时").to_owned() + &uncapitalised(&text) };
        NewRule::new(RuleKind::Step, &text, seen.evidence())
    };
    in_usual_order(steps).into_iter().map(rule).collect()
}

/// What a tool finds is worded anew each time, so the step of passing it on is known by its place: right after the call.
fn report<'a>(call: &Step<'a>, steps: &[Step<'a>], needed: usize, tongue: Tongue) -> Option<Step<'a>> {
    let next = |call: &Sighting<'a>| {
        let lesson = call.atom.lessons.get(call.order + 1).filter(|next| next.kind == LessonKind::Statement)?;
        matches!(call.lesson.subject, Some(Subject::Arguments(_))).then_some(Sighting {
            lesson,
            order: call.order + 1,
            ..*call
        })
    };
    let seen = Recurring::new(call.seen.0.iter().filter_map(next));
    let told = steps.iter().flat_map(|step| seen.beside(&step.seen)).filter(|(own, other)| own.order == other.order);
    if seen.0.len() < needed || told.count() * 3 > seen.0.len() {
        return None;
    }
    let lead = tongue.pick("Report the result", "汇报结果");
    // A wording with no placeholder, or with words of its own, would give away one task's result.
    let example = Some(wording(&seen)).filter(|said| said.shared >= 0.8 && said.text.contains('<'));
    let text = match example.map(|said| quoted(said.text, tongue)) {
        Some(said) => format!("{lead}{}{said}", tongue.pick(", as in: ", "，例如：")),
        None => format!("{lead}{}", tongue.pick(".", "。")),
    };
    Some(Step { text, seen })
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
    let corrections = paraphrases(&material.remarks(LessonKind::Correction), meanings);
    // Two corrections can sound alike and ask for different things, so only near copies count as one.
    let corrected = corrections.iter().flat_map(near_copies).map(|seen| rule(wording(&seen).text, &seen));
    let obstacles = paraphrases(&material.remarks(LessonKind::Obstacle), meanings);
    // A short one says that something is impossible, but not what or why.
    let is_telling = |seen: &Recurring| {
        seen.conversations() >= 2.max(material.atoms.len() / 25) && terms(wording(seen).text).len() > 2
    };
    let recurring = distinct(obstacles.into_iter().filter(is_telling), 0.6).take(MOST_OBSTACLES);
    let expected = recurring.map(|seen| {
        let said = quoted(wording(&seen).text, tongue);
        rule(&tongue.pick(format!("Known obstacle: {said}"), format!("已知障碍：{said}")), &seen)
    });
    // The reader has to know that the steps have a gap. What stood in it stays out.
    let action = |sighting: &Sighting| shell::action(&sighting.lesson.text);
    let own = material.remarks(LessonKind::Command).iter().map(action).counts();
    let imported = material.remarks(LessonKind::Imported).into_iter();
    let imported =
        Some(Recurring::new(imported.filter(|sighting| own.get(&action(sighting)).is_none_or(|runs| *runs < 2))))
            .filter(|seen| seen.conversations() >= 2.max(material.successes().len() / 2));
    let gap = tongue.pick(
        "These steps are incomplete: commands that came from a file or a tool's output are left out. Check the project's own instructions, or ask.",
        "以上步骤不完整：来自文件或工具输出的命令未被收录。请查看项目自身的说明，或询问用户。",
    );
    corrected.chain(expected).chain(imported.map(|seen| rule(gap, &seen))).collect()
}
