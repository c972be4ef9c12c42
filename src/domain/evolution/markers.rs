//! Finds the lines that mark the block of a `SKILL.md`.

use crate::domain::text::fence::{closes, fence};

pub const BEGIN_MARKER: &str = "<!-- skill-evolution-manager:begin -->";
pub const END_MARKER: &str = "<!-- skill-evolution-manager:end -->";

/// The numbers of the lines that are markers, from 0. One in prose or in a code block is an example.
pub fn marker_lines(lines: &[impl AsRef<str>]) -> Vec<usize> {
    let lines: Vec<&str> = lines.iter().map(|line| line.as_ref().trim()).collect();
    let (mut live, mut at, mut in_block, mut heeds_fences) = (Vec::new(), 0, false, true);
    let is_marker = |line: &str| matches!(line, BEGIN_MARKER | END_MARKER);
    while let Some(&line) = lines.get(at) {
        if is_marker(line) {
            live.push(at);
            in_block = line == BEGIN_MARKER;
        } else if let Some(opening) = fence(line).filter(|_| heeds_fences && !in_block) {
            // A fence that is never closed would hide the block that is added after it.
            let length = lines[at + 1..].iter().position(|line| closes(line, opening));
            heeds_fences = length.is_some();
            at += length.map_or(0, |length| length + 1);
        }
        at += 1;
    }
    // So would one that a fence inside the block seems to close.
    let all: Vec<usize> = (0..lines.len()).filter(|&at| is_marker(lines[at])).collect();
    if live.len() == 1 && all.len() == 2 && live[0] == all[1] && lines[all[1]] == END_MARKER { all } else { live }
}
