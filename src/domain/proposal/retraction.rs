//! Finds a rule in a version's files, takes it out, and keeps the stated preferences up to date.

use super::{description, set_body};
use crate::domain::error::Result;
use crate::domain::evolution::{Evolution, Lessons};
use crate::domain::patch::Body;
use crate::domain::skill::{Rule, RuleKind};
use crate::domain::skill_document::{Files, SKILL_FILE, SkillDocument};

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
            document.description = description::without(&document.description, &rule.text, &document.name);
            files.insert(SKILL_FILE.into(), document.render());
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
