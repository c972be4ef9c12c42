//! Markdown's own escapes, for the text that a reader would otherwise take as structure or drop as padding.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use super::{ASSISTANT, INITIAL_QUERY, RATING, SKILL_MARKER, SYSTEM, TOOL_CALL, TOOL_OUTPUT, USER};

/// What a reader trims from the ends of a section.
pub const PADDING: [char; 4] = [' ', '\t', '\r', '\n'];

/// The character references of the padding and of the ampersand.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new("&#(9|10|13|32|38);").expect("the pattern is valid"));

/// For text between fences, whose ends need no guard.
pub fn escape(text: &str) -> String {
    let text = REFERENCE.replace_all(text, "&#38;#$1;").replace('\r', "&#13;");
    text.split('\n').map(|line| if looks_structural(line) { format!("\\{line}") } else { line.into() }).join("\n")
}

pub fn escape_with_ends(text: &str) -> String {
    let reference = |padding: u8| format!("&#{padding};");
    let mut text = escape(text);
    if text.starts_with(PADDING) {
        text.replace_range(..1, &reference(text.as_bytes()[0]));
    }
    if text.ends_with(PADDING) {
        let last = text.len() - 1;
        text.replace_range(last.., &reference(text.as_bytes()[last]));
    }
    text
}

pub fn unescape(text: &str) -> String {
    let text = REFERENCE.replace_all(text, |found: &Captures| {
        found[1].parse::<u8>().map(|code| char::from(code).to_string()).unwrap_or_default()
    });
    text.split('\n')
        .map(|line| line.strip_prefix('\\').filter(|rest| looks_structural(rest)).unwrap_or(line))
        .join("\n")
}

/// Wider than what our reader takes as a heading, because xskill's also trips on `## Users`.
fn looks_structural(line: &str) -> bool {
    let line = line.trim_start_matches('\\');
    [USER, INITIAL_QUERY, ASSISTANT, SYSTEM, TOOL_CALL, TOOL_OUTPUT, SKILL_MARKER, RATING]
        .iter()
        .any(|opening| line.starts_with(opening))
}
