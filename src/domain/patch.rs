//! Line operations on the body of a skill. Lines that an operation does not name keep their text.

use super::evolution::{BEGIN_MARKER, marker_lines};
use super::pattern::pattern;
use super::skill::RuleKind;
use super::text::Tongue;

/// The sections that hold learned lines, in their order, with their English and Chinese headings.
const SECTIONS: [(RuleKind, &str, &str); 3] = [
    (RuleKind::Trigger, "## When to use", "## 适用场景"),
    (RuleKind::Step, "## Steps", "## 步骤"),
    (RuleKind::Pitfall, "## Pitfalls", "## 注意事项"),
];

#[derive(Debug, Clone)]
pub struct Body {
    /// Each with its own line ending.
    lines: Vec<String>,
}

impl Body {
    pub fn new(text: &str) -> Self {
        Self { lines: text.split_inclusive('\n').map(str::to_owned).collect() }
    }

    pub fn text(&self) -> String {
        self.lines.concat()
    }

    /// The text of each list item, leaving out the block that `evolution.json` owns.
    pub fn items(&self) -> impl Iterator<Item = &str> {
        self.numbered_items().map(|(_, text)| text)
    }

    /// The items under each of the headings for learned lines.
    pub fn sectioned_items(&self) -> Vec<(RuleKind, String)> {
        let section_of = |line: usize| self.section_at((0..line).rfind(|&line| self.ends_section(line))?);
        self.numbered_items().filter_map(|(line, text)| Some((section_of(line)?, text.to_owned()))).collect()
    }

    pub fn has(&self, text: &str) -> bool {
        self.find(text).is_some()
    }

    /// Adds an item before another, or else at the end of its section, which is made if need be.
    pub fn add(&mut self, kind: RuleKind, text: &str, before: Option<&str>, tongue: Tongue) {
        let at = before.and_then(|before| self.find(before)).unwrap_or_else(|| self.section_end(kind, tongue));
        self.insert(at, &format!("{} {text}", if kind == RuleKind::Step { "1." } else { "-" }));
        self.renumber(at);
    }

    pub fn replace(&mut self, old: &str, new: &str) {
        if let Some(at) = self.find(old) {
            let start = self.lines[at].rfind(old).expect("the item holds its text");
            self.lines[at].replace_range(start..start + old.len(), new);
        }
    }

    /// Removes every copy of an item, and the heading of a section that this leaves empty.
    pub fn remove(&mut self, text: &str) {
        while let Some(at) = self.find(text) {
            self.lines.remove(at);
            self.renumber(at);
            self.renumber(at.saturating_sub(1));
            let is_blank = |line: &String| line.trim().is_empty();
            let heading = self.lines[..at]
                .iter()
                .rposition(|line| !is_blank(line))
                .filter(|&line| self.section_at(line).is_some());
            let next = (at..self.lines.len()).find(|&line| !is_blank(&self.lines[line]));
            if let Some(heading) = heading.filter(|_| next.is_none_or(|next| self.ends_section(next))) {
                self.lines.drain(heading..next.unwrap_or(self.lines.len()));
            }
        }
    }

    fn numbered_items(&self) -> impl Iterator<Item = (usize, &str)> {
        let (markers, mut in_block) = (marker_lines(&self.lines), false);
        self.lines.iter().enumerate().filter_map(move |(index, line)| {
            if markers.binary_search(&index).is_ok() {
                in_block = line.trim() == BEGIN_MARKER;
            }
            let marker = pattern!(r"^\s*([-*+]|\d+[.)])[^\S\r\n]+").find(line).filter(|_| !in_block)?;
            Some((index, line[marker.end()..].trim_end()))
        })
    }

    fn find(&self, text: &str) -> Option<usize> {
        self.numbered_items().find(|(_, item)| *item == text).map(|(index, _)| index)
    }

    fn section_at(&self, line: usize) -> Option<RuleKind> {
        let text = self.lines[line].trim();
        let (kind, ..) = SECTIONS.iter().find(|(_, english, chinese)| text == *english || text == *chinese)?;
        // A lesson may have such a heading, and the block is rewritten from its lessons.
        let marker =
            marker_lines(&self.lines).into_iter().rfind(|&marker| marker < line).map(|at| self.lines[at].trim());
        (marker != Some(BEGIN_MARKER)).then_some(*kind)
    }

    fn ends_section(&self, line: usize) -> bool {
        self.lines[line].starts_with("## ") || self.opens_block(line)
    }

    fn opens_block(&self, line: usize) -> bool {
        self.lines[line].trim() == BEGIN_MARKER && marker_lines(&self.lines).contains(&line)
    }

    fn section_end(&mut self, kind: RuleKind, tongue: Tongue) -> usize {
        let mut lines = 0..self.lines.len();
        if let Some(heading) = lines.clone().find(|&line| self.section_at(line) == Some(kind)) {
            let next =
                (heading + 1..self.lines.len()).find(|&line| self.ends_section(line)).unwrap_or(self.lines.len());
            return (heading..next).rfind(|&line| !self.lines[line].trim().is_empty()).unwrap_or(heading) + 1;
        }
        let (_, english, chinese) = SECTIONS.into_iter().find(|section| section.0 == kind).unwrap_or(SECTIONS[2]);
        let later = lines.find(|&line| self.section_at(line) > Some(kind) || self.opens_block(line));
        let mut at = later.unwrap_or(self.lines.len());
        if later.is_some() {
            self.insert(at, "");
        }
        let needs_gap = at > 0 && !self.lines[at - 1].trim().is_empty();
        for line in needs_gap.then_some("").into_iter().chain([tongue.pick(english, chinese), ""]) {
            self.insert(at, line);
            at += 1;
        }
        at
    }

    fn insert(&mut self, at: usize, text: &str) {
        let ending = if self.lines.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
        if let Some(previous) = self.lines[..at].last_mut().filter(|line| !line.ends_with('\n')) {
            previous.push_str(ending);
        }
        self.lines.insert(at, format!("{text}{ending}"));
    }

    /// Counts the numbered list around a line from one.
    fn renumber(&mut self, around: usize) {
        let number = pattern!(r"^\d+\. ");
        if !self.lines.get(around).is_some_and(|line| number.is_match(line)) {
            return;
        }
        let in_list = |line: &String| number.is_match(line) || line.starts_with("  ");
        let first = self.lines[..around].iter().rposition(|line| !in_list(line)).map_or(0, |line| line + 1);
        let items =
            self.lines[first..].iter_mut().take_while(|line| in_list(line)).filter(|line| number.is_match(line));
        for (index, line) in items.enumerate() {
            *line = number.replace(line, format!("{}. ", index + 1)).into_owned();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::domain::evolution::END_MARKER;

    #[test]
    fn sections_appear_in_order_and_go_when_empty() {
        let mut body = Body::new("# Title\n");
        body.add(RuleKind::Pitfall, "Mind the gap.", None, Tongue::English);
        body.add(RuleKind::Step, "Second.", None, Tongue::English);
        body.add(RuleKind::Step, "First.", Some("Second."), Tongue::English);
        assert_eq!(body.text(), "# Title\n\n## Steps\n\n1. First.\n2. Second.\n\n## Pitfalls\n\n- Mind the gap.\n");
        body.remove("First.");
        body.remove("Mind the gap.");
        assert_eq!(body.text(), "# Title\n\n## Steps\n\n1. Second.\n\n");
    }

    #[test]
    fn a_lone_dash_is_no_item() {
        assert_eq!(Body::new("-\n1.\r\n-").items().count(), 0);
    }

    #[test]
    fn a_heading_inside_the_block_is_no_section() {
        let block = format!("{BEGIN_MARKER}\n## Steps\n{END_MARKER}\n");
        let mut body = Body::new(&block);
        body.add(RuleKind::Step, "Build.", None, Tongue::English);
        assert_eq!(body.text(), format!("## Steps\n\n1. Build.\n\n{block}"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), ..ProptestConfig::default() })]

        #[test]
        fn the_users_lines_survive_an_add_and_a_remove(
            lines in prop::collection::vec("(- |## |  |)[a-z中]{0,6}\r?\n|## Steps\n|## Pitfalls\n", 0..12),
            section in 0usize..3,
        ) {
            let own = |body: &Body| -> Vec<String> {
                let kept = (0..body.lines.len()).filter(|&line| body.section_at(line).is_none());
                kept.map(|line| body.lines[line].clone()).filter(|line| !line.trim().is_empty()).collect()
            };
            let before = Body::new(&lines.concat());
            let mut after = before.clone();
            after.add(SECTIONS[section].0, "LEARNED", None, Tongue::English);
            prop_assert!(after.has("LEARNED"));
            after.remove("LEARNED");
            prop_assert_eq!(own(&after), own(&before));
        }
    }
}
