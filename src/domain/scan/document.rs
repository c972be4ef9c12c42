//! A file as lines of prose and code, which tells a warning about something from an instruction to do it.

use std::ops::Range;

use super::rules::Warnings;
use crate::domain::evolution::EVOLUTION_FILE;
use crate::domain::pattern::pattern;
use crate::domain::text::fence::Fences;

/// How far from a match its sentence is read, which keeps a very long line linear.
const REACH_BYTES: usize = 400;
const DOCUMENT_EXTENSIONS: [&str; 5] = ["md", "markdown", "mdx", "txt", "rst"];

pub struct Document<'a> {
    pub file: &'a str,
    /// With each command that a backslash continues on one line. Offsets are those of the original.
    pub text: String,
    pub is_script: bool,
    lines: Vec<Line>,
}

struct Line {
    range: Range<usize>,
    /// With the lines before and after it that are the same sentence, wrapped.
    unwrapped: Range<usize>,
    /// Prose or a comment. Code runs whatever the words in it say.
    is_prose: bool,
    /// The line that introduces the list, table or code block that this one is in.
    lead_in: Option<Range<usize>>,
}

impl<'a> Document<'a> {
    pub fn new(file: &'a str, text: &str) -> Self {
        let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
        let extension = file.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
        // The evolution file is prose in a wrapping of JSON.
        let is_document = DOCUMENT_EXTENSIONS.contains(&extension.as_str()) || file == EVOLUTION_FILE;
        let is_script = !is_document || text.starts_with("#!");
        let joined = text.replace("\\\r\n", "   ").replace("\\\n", "  ");
        Self { file, text: joined, is_script, lines: lines(text, is_script) }
    }

    pub fn line_number(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.range.end <= offset) + 1
    }

    pub fn warns_against(&self, found: Range<usize>, warnings: &Warnings) -> bool {
        let line = &self.lines[self.line_number(found.start) - 1];
        let from = self.text.ceil_char_boundary(found.start.saturating_sub(REACH_BYTES)).max(line.unwrapped.start);
        let to = self.text.floor_char_boundary(found.end + REACH_BYTES).min(line.unwrapped.end).max(found.end);
        let joined = |range: Range<usize>| pattern!(r"[ \t\r]*\n[ \t]*").replace_all(&self.text[range], " ");
        let (line_before, after) = (joined(from..found.start), joined(found.end..to));
        let (line_before, after) = (&*line_before, &*after);
        let before = warnings.sentence_end.split(line_before).last().unwrap_or_default();
        let holds_after = |words: &str, cue: Option<regex::Match>| {
            cue.is_some_and(|cue| !warnings.reversal.is_match(&words[cue.end()..]))
        };
        let in_sentence = || {
            holds_after(before, warnings.before.find_iter(before).last())
                || holds_after(after, warnings.after.find(after))
        };
        let under_lead_in = line.lead_in.clone().is_some_and(|range| {
            let words = self.text[range].trim();
            words.len() <= REACH_BYTES
                && holds_after(words, warnings.lead_in.find(words))
                && !warnings.reversal.is_match(line_before)
        });
        under_lead_in || (line.is_prose && in_sentence())
    }
}

fn lines(text: &str, is_script: bool) -> Vec<Line> {
    let (mut lines, mut may_wrap) = (Vec::<Line>::new(), false);
    let (mut start, mut fences, mut lead_in) = (0, Fences::default(), None);
    for line in text.split_inclusive('\n') {
        let range = start..start + line.len();
        start = range.end;
        let content = line.trim();
        let (in_fence, is_fence) = (fences.is_open(), fences.pass(content));
        let is_code = is_script || in_fence || is_fence;
        let is_comment = ["#", "//", "/*", "* "].iter().any(|mark| content.starts_with(mark));
        let is_introduced = !is_script && (is_code || content.is_empty() || is_item(content));
        // A capital starts a sentence of its own, even after a line with no full stop.
        let opens_within = content.starts_with(|first: char| first.is_ascii_lowercase() || "`\"“".contains(first));
        let wrapped = lines.last().filter(|_| may_wrap && !is_code && opens_within);
        let unwrapped = wrapped.map_or(range.start, |previous| previous.unwrapped.start)..range.end;
        may_wrap = !is_code && !content.is_empty() && !content.starts_with(['#', '|']);
        lines.push(Line {
            range: range.clone(),
            unwrapped,
            is_prose: !is_code || is_comment,
            lead_in: lead_in.clone().filter(|_| is_introduced),
        });
        // A lead-in covers one code block, not those that follow it.
        if is_fence && in_fence {
            lead_in = None;
        } else if !is_introduced || (!is_code && content.ends_with([':', '：'])) {
            lead_in = Some(range);
        }
    }
    for at in (1..lines.len()).rev() {
        if lines[at - 1].unwrapped.start == lines[at].unwrapped.start {
            lines[at - 1].unwrapped.end = lines[at].unwrapped.end;
        }
    }
    lines
}

/// An entry of a list, or a row of a table.
fn is_item(content: &str) -> bool {
    let unnumbered = content.trim_start_matches(|character: char| character.is_ascii_digit());
    ["- ", "* ", "+ ", "|", ". ", ") ", "、"].iter().any(|mark| unnumbered.starts_with(mark))
}
