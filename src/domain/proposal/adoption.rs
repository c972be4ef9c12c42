//! Carries what the user wrote in one skill over into the skill that it is merged into.

use super::{MORE_PITFALLS, retract, set_body};
use crate::domain::error::Result;
use crate::domain::evolution::{EVOLUTION_FILE, Evolution, Lessons, stitch};
use crate::domain::patch::Body;
use crate::domain::skill::Rule;
use crate::domain::skill_document::{Files, SKILL_FILE, SkillDocument};
use crate::domain::text::Tongue;

/// Copies into `files` all of `other` that is none of its `rules`: list items, prose, lessons and files.
pub fn adopt_own_text(files: &mut Files, mut other: Files, rules: &[Rule]) -> Result<()> {
    rules.iter().try_for_each(|rule| retract(&mut other, rule))?;
    let (mut lessons, twin) = (Evolution::of(&other)?, SkillDocument::parse(&other[SKILL_FILE])?);
    let has_rare_pitfalls = other.get(MORE_PITFALLS).is_some_and(|text| !text.trim().is_empty());
    other.retain(|path, _| {
        ![SKILL_FILE, EVOLUTION_FILE].contains(&&**path) && (has_rare_pitfalls || path != MORE_PITFALLS)
    });

    let mut document = SkillDocument::parse(&files[SKILL_FILE])?;
    let (mut body, mut rest) = (Body::new(&document.body), Body::new(&stitch(&twin.body, &Evolution::default())?));
    for (kind, text) in rest.sectioned_items() {
        rest.remove(&text);
        if !body.has(&text) && (has_rare_pitfalls || !text.contains(MORE_PITFALLS)) {
            body.add(kind, &text, None, Tongue::of(&document.description));
        }
    }
    let rest = rest.text();
    let prose = match rest.trim().strip_prefix("# ") {
        Some(titled) => titled.split_once('\n').map_or("", |(_, below)| below.trim()),
        None => rest.trim(),
    };
    if !prose.is_empty() {
        body = Body::new(&format!("{}\n\n## {}\n\n{prose}\n", body.text().trim_end(), twin.name));
    }
    set_body(files, &mut document, &body);

    for (path, text) in other {
        let is_taken = files.get(&path).is_some_and(|own| *own != text);
        files.insert(if is_taken { format!("{}/{path}", twin.name) } else { path }, text);
    }
    if lessons.is_empty() {
        return Ok(());
    }
    // Merging lessons replaces the prompt, and here both have to stay.
    lessons.custom_prompts = format!("{}\n\n{}", Evolution::of(files)?.custom_prompts, lessons.custom_prompts);
    Lessons { add: lessons, ..Lessons::default() }.apply(files)
}
