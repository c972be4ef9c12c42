//! Reads an evolution back from its block, for a skill that came without its `evolution.json`.

use super::stitch::find_block;
use super::{Evolution, tidy};
use crate::domain::pattern::pattern;
use crate::domain::text::fence::Fences;

/// What a heading holds when it is over each of the four lists, and over the prompt. Other tools word theirs differently.
const CUES: [&[&str]; 5] = [
    &["preference", "偏好"],
    &["constraint", "约束"],
    &["context", "环境", "背景"],
    &["fix", "修复"],
    &["custom", "自定义"],
];
const PROMPT: usize = 4;

/// Each item and each paragraph becomes an entry. One under no known heading is a preference.
pub fn unstitch(skill_text: &str) -> Evolution {
    let block = find_block(skill_text).ok().flatten().map_or("", |block| &skill_text[block]);
    let mut lines = block.lines();
    lines.next();
    lines.next_back();
    let mut sections: [Vec<String>; 5] = Default::default();
    let (mut section, mut label, mut fences, mut after_gap) = (0, String::new(), Fences::default(), true);
    for line in lines {
        let heading = pattern!(r"^(#{1,6}) +(.+)").captures(line).filter(|_| !fences.is_open());
        let title = heading.as_ref().filter(|heading| heading[1].len() > 2).map(|heading| heading[2].to_lowercase());
        let known =
            title.as_ref().and_then(|title| CUES.iter().position(|cues| cues.iter().any(|cue| title.contains(cue))));
        let item = pattern!(r"^([-*+]|\d+[.)]) +").find(line);
        if let Some(known) = known {
            (section, label) = (known, String::new());
        } else if section == PROMPT {
            sections[PROMPT].push(line.into());
        } else if let Some(heading) = &heading {
            (section, label) = (0, title.map(|_| format!("{}: ", heading[2].trim())).unwrap_or_default());
        } else {
            let goes_on = fences.is_open() || line.is_empty() || line.starts_with("  ") || !after_gap && item.is_none();
            match sections[section].last_mut().filter(|_| goes_on) {
                Some(entry) => entry.extend(["\n", line.strip_prefix("  ").unwrap_or(line)]),
                None if line.trim().is_empty() => {}
                None => sections[section].push(format!("{label}{}", &line[item.map_or(0, |item| item.end())..])),
            }
        }
        fences.pass(line.trim());
        after_gap = line.trim().is_empty() || heading.is_some();
    }
    let custom_prompts = sections[PROMPT].join("\n").trim().to_owned();
    let [preferences, constraints, contexts, fixes, _] = sections.map(tidy);
    Evolution { preferences, constraints, contexts, fixes, custom_prompts, ..Evolution::default() }
}
