//! Asks for line edits to a skill, and keeps those that their evidence bears out.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::room;
use crate::domain::atom::{Atom, Lesson, LessonKind, Subject};
use crate::domain::error::{ErrorKind, Result};
use crate::domain::grounding::{code_is_in, comparable, words_are_in};
use crate::domain::pattern::pattern;
use crate::domain::proposal::{Edit, Naming, NewRule, Proposal};
use crate::domain::redact::redact;
use crate::domain::skill::{Evidence, Rule, RuleKind};
use crate::domain::skill_document::slug;
use crate::domain::text::one_off::{OneOffs, mask_identifiers};
use crate::domain::text::words::{coverage, terms};
use crate::domain::text::{Tongue, brief, capitalised};
use crate::models::chat::{Chat, Prompt};
use crate::models::meter::{Meter, estimate_tokens};

const INSTRUCTIONS: &str = include_str!("prompts/draft.md");
const EVIDENCE_TOKENS: usize = 3000;
const REQUESTS_SHOWN: usize = 6;

#[derive(Deserialize, JsonSchema)]
struct Reply {
    name: String,
    title: String,
    description: String,
    edits: Vec<ClaimedEdit>,
}

#[derive(Deserialize, JsonSchema)]
struct ClaimedEdit {
    action: Action,
    section: Section,
    line: i64,
    text: String,
    evidence: Vec<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Add,
    Replace,
    Remove,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Section {
    Trigger,
    Step,
    Pitfall,
}

/// What the model works from.
pub struct Material<'a> {
    /// The atoms that no draft has used.
    pub atoms: &'a [&'a Atom],
    /// The current text. Missing for a new skill.
    pub lines: Option<&'a [(RuleKind, String)]>,
    pub rules: &'a [Rule],
}

/// One thing that was seen, in one or more atoms.
struct Item {
    section: Section,
    text: String,
    evidence: Vec<Evidence>,
}

pub async fn propose(chat: &Chat, meter: &dyn Meter, material: &Material<'_>) -> Result<Proposal> {
    let (tokens, max_reply_tokens) = room::<Reply>(INSTRUCTIONS, chat.context_tokens().await);
    let current = current_text(material);
    let tokens = tokens.saturating_sub(estimate_tokens(&current)).clamp(200, EVIDENCE_TOKENS);
    match ask(chat, meter, material, &current, (tokens, max_reply_tokens)).await {
        Err(error) if error.kind == ErrorKind::TooLarge => {
            ask(chat, meter, material, &current, (tokens / 3, max_reply_tokens)).await
        }
        other => other,
    }
}

async fn ask(
    chat: &Chat,
    meter: &dyn Meter,
    material: &Material<'_>,
    current: &str,
    (tokens, max_reply_tokens): (usize, usize),
) -> Result<Proposal> {
    let items = items(material.atoms, tokens);
    if items.iter().all(|item| item.section == Section::Trigger) && material.lines.is_some() {
        return Ok(Proposal::default());
    }
    let list = items.iter().enumerate().map(|(index, item)| {
        let label = ["request", "step", "pitfall"][item.section as usize];
        format!("{}. {label} x{}: {}", index + 1, item.evidence.len(), item.text)
    });
    // Small models need telling that an empty skill has nothing to replace or remove.
    let reminder =
        if material.lines.is_none() { "\nWrite one add edit for each step and pitfall worth keeping." } else { "" };
    let prompt = Prompt {
        system: INSTRUCTIONS.into(),
        user: format!("{current}Evidence:\n{}{reminder}", list.format("\n")),
        max_reply_tokens,
    };
    let lines = material.lines.unwrap_or_default();
    let check = |reply: &Reply| {
        if material.lines.is_none() && (reply.name.trim().is_empty() || reply.description.trim().is_empty()) {
            return Err("a new skill needs a name and a description".to_owned());
        }
        Ok(())
    };
    let reply = chat.ask(&prompt, meter, check).await?;
    let edits = reply.edits.iter().filter_map(|edit| checked(edit, &items, lines)).collect();
    let naming = material.lines.is_none().then(|| naming(&reply, &items)).flatten();
    Ok(Proposal { naming, edits })
}

/// A description that says more than the evidence does gives way to one of the user's own requests.
fn naming(reply: &Reply, items: &[Item]) -> Option<Naming> {
    let requests = items.iter().filter(|item| item.section == Section::Trigger).collect_vec();
    let vocabulary = items.iter().flat_map(|item| terms(&item.text)).collect();
    let evidence = items.iter().map(|item| comparable(&item.text)).collect_vec();
    let is_grounded =
        |text: &String| words_are_in(text, &vocabulary) && code_is_in(text, evidence.iter().map(String::as_str));
    let (name, description) = (slug(&reply.name), clean(&reply.description, 500));
    let title =
        Some(clean(&reply.title, 80)).filter(is_grounded).unwrap_or_else(|| capitalised(&name.replace('-', " ")));
    let names_someone =
        OneOffs::default().mask_rule(&description).matches("<name>").count() > description.matches("<name>").count();
    let description = if is_grounded(&description) && !names_someone {
        NewRule::new(
            RuleKind::Description,
            &description,
            requests.iter().flat_map(|item| item.evidence.clone()).collect(),
        )
    } else {
        let Item { text, evidence, .. } = requests.first()?;
        let plain = Tongue::of(text)
            .pick(format!("{title}. Use for a request like \"{text}\""), format!("{title}。用于类似“{text}”的请求。"));
        NewRule::new(RuleKind::Description, &pattern!("<[a-z]+>").replace_all(&plain, "…"), evidence.clone())
    };
    Some(Naming { names: vec![name], title, description, examples: Vec::new() })
}

fn current_text(material: &Material<'_>) -> String {
    let Some(lines) = material.lines else { return "This is a new skill.\n".into() };
    let lines = lines.iter().enumerate().map(|(index, (kind, text))| {
        let lock = if material.rules.iter().any(|rule| rule.text == *text && !rule.removed) { "" } else { ", locked" };
        format!("{}. ({}{lock}) {}\n", index + 1, format!("{kind:?}").to_lowercase(), brief(text, 400))
    });
    let removed = material
        .rules
        .iter()
        .filter(|rule| rule.removed)
        .take(20)
        .map(|rule| format!("Removed: {}\n", brief(&rule.text, 200)));
    format!("Current lines:\n{}", lines.chain(removed).join(""))
}

/// A few requests, the pitfalls, then the steps in their order, for as long as they fit.
fn items(atoms: &[&Atom], tokens: usize) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    let mut known = std::collections::HashMap::new();
    for (atom, lesson) in atoms.iter().flat_map(|atom| atom.lessons.iter().map(move |lesson| (*atom, lesson))) {
        let section = match lesson.kind {
            LessonKind::Preference | LessonKind::Imported => continue,
            LessonKind::Request => Section::Trigger,
            kind if kind.is_step() => Section::Step,
            _ => Section::Pitfall,
        };
        let text = worded(lesson);
        let index = *known.entry((section, comparable(&text))).or_insert(items.len());
        if index == items.len() {
            items.push(Item { section, text, evidence: Vec::new() });
        }
        items[index].evidence.push(Evidence::of(atom, lesson));
    }
    let (mut used, mut requests) = (0, 0);
    let fits = |item: &Item| {
        requests += usize::from(item.section == Section::Trigger);
        let is_wanted = item.section != Section::Trigger || requests <= REQUESTS_SHOWN;
        let limit = if item.section == Section::Step { tokens } else { tokens / 2 };
        let fits = is_wanted && used + estimate_tokens(&item.text) + 6 <= limit;
        used += if fits { estimate_tokens(&item.text) + 6 } else { 0 };
        fits
    };
    items.into_iter().sorted_by_key(|item| [0, 2, 1][item.section as usize]).filter(fits).collect()
}

/// Lessons that the local analyst found are worded so that the model can tell what happened.
fn worded(lesson: &Lesson) -> String {
    let text = &lesson.text;
    let worded = match (lesson.kind, &lesson.subject) {
        (LessonKind::Command, _) => format!("Run `{text}`"),
        (LessonKind::Question, _) => format!("Ask: {text}"),
        (LessonKind::Statement, _) => format!("Say: {text}"),
        (LessonKind::Heading, _) => format!("Use the heading: {text}"),
        (_, Some(Subject::File(subject) | Subject::Query(subject))) => format!("Call `{text}` on `{subject}`"),
        (_, Some(Subject::Arguments(_))) => format!("Call `{text}`"),
        _ => text.clone(),
    };
    brief(&worded, 400)
}

fn checked(edit: &ClaimedEdit, items: &[Item], lines: &[(RuleKind, String)]) -> Option<Edit> {
    let nth = |number: i64| usize::try_from(number).ok()?.checked_sub(1);
    let kind = [RuleKind::Trigger, RuleKind::Step, RuleKind::Pitfall][edit.section as usize];
    let line =
        nth(edit.line).and_then(|index| lines.get(index)).filter(|(own, _)| *own == kind).map(|(_, text)| text.clone());
    let cited = edit.evidence.iter().unique().filter_map(|&number| items.get(nth(number)?));
    if let Action::Remove = edit.action {
        return (cited.count() > 0).then_some(Edit::Remove { old: line? });
    }
    let text = clean(pattern!(r"^\s*([-*]|\d+\.)\s+").replace(&edit.text, "").as_ref(), 400);
    let own = terms(&text);
    let supports = |item: &&Item| item.section == edit.section && !own.is_disjoint(&terms(&item.text));
    // A model may miscount its evidence. An item that the line plainly restates supports it all the same.
    let is_restated = |item: &&Item| coverage(&terms(&item.text), &own) >= 0.8;
    let cited: Vec<&Item> =
        cited.chain(items.iter().filter(is_restated)).filter(supports).unique_by(|item| &item.text).collect();
    let evidence_text: Vec<String> =
        cited.iter().map(|item| &item.text).chain(&line).map(|text| comparable(text)).collect();
    let vocabulary = cited.iter().map(|item| &item.text).chain(&line).flat_map(|text| terms(text)).collect();
    if !words_are_in(&text, &vocabulary) || !code_is_in(&text, evidence_text.iter().map(String::as_str)) {
        return None;
    }
    let rule = NewRule::new(kind, &text, cited.iter().flat_map(|item| item.evidence.clone()).collect());
    match edit.action {
        Action::Replace if !lines.is_empty() => Some(Edit::Replace { old: line?, rule }),
        _ => Some(Edit::Add { rule, before: line }),
    }
}

fn clean(text: &str, characters: usize) -> String {
    brief(&mask_identifiers(&redact(text)), characters)
}
