//! Keeps the marked block of a `SKILL.md` in step with its evolution.

use std::ops::Range;

use itertools::Itertools;

use super::Evolution;
use super::markers::{BEGIN_MARKER, END_MARKER, marker_lines};
use crate::domain::error::{Error, Result};

struct Headings {
    title: &'static str,
    lists: [&'static str; 4],
    prompt: &'static str,
}

const ENGLISH: Headings = Headings {
    title: "Learned from use",
    lists: ["Preferences", "Constraints", "Context", "Known fixes"],
    prompt: "Custom instructions",
};

const CHINESE: Headings =
    Headings {
        title: "使用中积累的经验", lists: ["偏好", "约束", "环境与背景", "已知修复"], prompt: "自定义指令"
    };

/// Replaces the block, or adds it at the end. An empty evolution removes it.
///
/// The block is the markers' own lines and those between them. No other byte changes.
pub fn stitch(skill_text: &str, evolution: &Evolution) -> Result<String> {
    let place = find_block(skill_text)?.unwrap_or(skill_text.len()..skill_text.len());
    let (before, after) = (&skill_text[..place.start], &skill_text[place.end..]);
    if evolution.is_empty() {
        return Ok([before, after].concat());
    }
    let uses_crlf = skill_text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let newline = if uses_crlf { "\r\n" } else { "\n" };
    let gap = if before.is_empty() || before.ends_with('\n') { "" } else { newline };
    let mut block = block(evolution).replace('\n', newline);
    if !place.is_empty() {
        // What follows the end marker on its line is kept as it was.
        let old = &skill_text[place];
        block += &old[old.trim_end().len()..];
    } else {
        block += newline;
    }
    Ok([before, gap, &block, after].concat())
}

pub(super) fn find_block(text: &str) -> Result<Option<Range<usize>>> {
    let lines = text.split_inclusive('\n').collect_vec();
    let starts = lines.iter().scan(0, |next, line| Some(std::mem::replace(next, *next + line.len()))).collect_vec();
    let marker = |at: usize| (lines[at].trim(), starts[at]..starts[at] + lines[at].len());
    let markers = marker_lines(&lines).into_iter().map(marker).collect_vec();
    match markers.as_slice() {
        [] => Ok(None),
        [(BEGIN_MARKER, begin), (END_MARKER, end)] => Ok(Some(begin.start..end.end)),
        [(_, first), ..] => {
            let line = text[..first.start].lines().count() + 1;
            Err(Error::invalid(format!("the evolution markers from line {line} on are not one matched pair"))
                .with_hint(format!("keep one {BEGIN_MARKER} and, after it, one {END_MARKER}, or remove them all")))
        }
    }
}

fn block(evolution: &Evolution) -> String {
    let headings = if is_mostly_chinese(evolution) { CHINESE } else { ENGLISH };
    let lists = evolution.lists().map(|list| {
        let entries = list.iter().filter(|entry| !entry.trim().is_empty());
        entries.map(|entry| format!("- {}", inert(entry).replace('\n', "\n  "))).join("\n")
    });
    let sections = headings.lists.into_iter().zip(lists).chain([(headings.prompt, inert(&evolution.custom_prompts))]);
    let sections = sections.filter(|(_, text)| !text.is_empty());
    let sections = sections.map(|(heading, text)| format!("### {heading}\n\n{text}")).join("\n\n");
    format!("{BEGIN_MARKER}\n\n## {}\n\n{sections}\n\n{END_MARKER}", headings.title)
}

/// Other tools search for a marker anywhere in a line, so one inside an entry is spoiled.
fn inert(text: &str) -> String {
    let spoil = |text: String, marker: &str| text.replace(marker, &marker.replacen('<', "&lt;", 1));
    [BEGIN_MARKER, END_MARKER].into_iter().fold(text.trim().lines().join("\n"), spoil)
}

/// Weighs characters against words, since Chinese entries often quote commands.
fn is_mostly_chinese(evolution: &Evolution) -> bool {
    let text = evolution.texts().join(" ");
    let characters = text.chars().filter(|character| ('\u{4E00}'..='\u{9FFF}').contains(character)).count();
    let words = text.split(|character: char| !character.is_ascii_alphabetic()).filter(|word| !word.is_empty()).count();
    characters > words
}
