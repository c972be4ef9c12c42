//! Markdown's fenced code blocks.

/// The backticks or tildes with which a trimmed line opens a code block.
pub fn fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let rest = line.trim_start_matches(mark);
    Some(&line[..line.len() - rest.len()]).filter(|fence| fence.len() >= 3 && !rest.contains('`'))
}

pub fn closes(line: &str, opening: &str) -> bool {
    fence(line) == Some(line) && line.starts_with(opening)
}

/// Follows the code blocks of a text, a trimmed line at a time.
#[derive(Default)]
pub struct Fences<'a>(Option<&'a str>);

impl<'a> Fences<'a> {
    pub fn is_open(&self) -> bool {
        self.0.is_some()
    }

    /// Says whether `line` opens or closes a block.
    pub fn pass(&mut self, line: &'a str) -> bool {
        let was_open = self.is_open();
        self.0 = self.0.map_or_else(|| fence(line), |opening| (!closes(line, opening)).then_some(opening));
        was_open != self.is_open()
    }
}

/// It is longer than any in the text, so the text cannot close it.
pub fn fence_for(text: &str) -> String {
    "`".repeat(text.split(|character| character != '`').map(str::len).max().unwrap_or(0).max(2) + 1)
}
