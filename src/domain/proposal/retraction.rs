//! Finds a rule in a version's files, takes it out, and keeps the stated preferences up to date.

use super::{NewRule, description, set_body};
use crate::domain::error::Result;
use crate::domain::evolution::{Evolution, Lessons};
use crate::domain::patch::Body;
use crate::domain::pattern::pattern;
use crate::domain::skill::{Rule, RuleKind};
use crate::domain::skill_document::{Files, SKILL_FILE, SkillDocument};
use crate::domain::text::shell;

pub fn holds(files: &Files, rule: &Rule) -> bool {
    match rule.kind {
        RuleKind::Description => {
            SkillDocument::parse(&files[SKILL_FILE]).is_ok_and(|document| document.description.contains(&rule.text))
        }
        RuleKind::Preference => Evolution::of(files).is_ok_and(|evolution| evolution.preferences.contains(&rule.text)),
        _ => files
            .iter()
            .any(|(path, text)| path.ends_with(".md") && text.contains(&rule.text) && Body::new(text).has(&rule.text)),
    }
}

pub fn retract(files: &mut Files, rule: &Rule) -> Result<()> {
    if !holds(files, rule) {
        return Ok(());
    }
    let mut document = SkillDocument::parse(&files[SKILL_FILE])?;
    match rule.kind {
        RuleKind::Description => {
            let heading = document.body.lines().find_map(|line| line.strip_prefix("# "));
            let title = heading.map_or(document.name.replace('-', " "), |heading| heading.trim().into());
            let description = description::without(&document.description, &rule.text, &title);
            if description != document.description {
                files.insert(SKILL_FILE.into(), SkillDocument { description, ..document }.render());
            }
        }
        RuleKind::Preference => with_preferences(files, &[&rule.text], &[])?,
        _ => {
            let without = |text: &str| {
                let mut body = Body::new(text);
                body.remove(&rule.text);
                body
            };
            let body = without(&document.body);
            set_body(files, &mut document, &body);
            for (_, text) in files.iter_mut().filter(|(path, _)| *path != SKILL_FILE && path.ends_with(".md")) {
                *text = without(text).text();
            }
            files.retain(|path, _| Some(path) != rule.attachment.as_ref());
        }
    }
    Ok(())
}

/// Takes the commands of the steps that the user removed out of the learned description, and gives its new rule.
pub fn follow_removals(files: &mut Files, known: &[Rule]) -> Result<Option<NewRule>> {
    let mut document = SkillDocument::parse(&files[SKILL_FILE])?;
    let runs = |text: &str, action: &str| {
        let mut commands = pattern!("`([^`]+)`").captures_iter(text).flat_map(|code| shell::commands(&code[1]));
        commands.any(|command| shell::action(&command) == action)
    };
    let is_gone = |action: &str| {
        known.iter().any(|rule| rule.removed && rule.kind == RuleKind::Step && runs(&rule.text, action))
            && !runs(&document.body, action)
    };
    let mut parts = known.iter().filter(|rule| rule.kind == RuleKind::Description && holds(files, rule));
    let Some((old, text)) = parts.find_map(|part| Some((part, description::without_commands(&part.text, is_gone)?)))
    else {
        return Ok(None);
    };
    document.description = document.description.replacen(&old.text, &text, 1);
    files.insert(SKILL_FILE.into(), document.render());
    Ok(Some(NewRule::new(old.kind, &text, old.evidence.clone())))
}

/// Takes `dropped` out of `evolution.json`, puts `stated` in, and stitches the result into `SKILL.md`.
pub fn with_preferences(files: &mut Files, dropped: &[&str], stated: &[&str]) -> Result<()> {
    let preferences = |texts: &[&str]| Evolution {
        preferences: texts.iter().map(|&text| text.into()).collect(),
        ..Evolution::default()
    };
    let before = Evolution::of(files)?;
    let lessons = Lessons { add: preferences(stated), remove: preferences(dropped) };
    // A block that another tool wrote is left as it is until there is something to change in it.
    let changes = lessons.add.without(&before) != Evolution::default() || before.without(&lessons.remove) != before;
    if changes { lessons.apply(files) } else { Ok(()) }
}
