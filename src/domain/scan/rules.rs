//! The scanner's rules, and where each one applies. The seed file explains their fields.

use std::sync::LazyLock;

use serde::Deserialize;

use super::Severity;
use super::document::Document;
use crate::domain::pattern::{Pattern, load_seed};

pub static SEED: LazyLock<Seed> = LazyLock::new(|| load_seed(include_str!("../../../seeds/scanner.yaml")));

#[derive(Deserialize)]
pub struct Seed {
    pub rules: Vec<Rule>,
    pub warnings: Warnings,
    pub certain_secret: Verdict,
    pub likely_secret: Verdict,
    pub sample_secret: Verdict,
    pub sample_value: Pattern,
    pub escaping_file: Verdict,
    pub escaping_symlink: Verdict,
    pub unreadable: Verdict,
    host: Pattern,
    declares_network: Pattern,
}

#[derive(Deserialize)]
pub struct Warnings {
    pub sentence_end: Pattern,
    pub before: Pattern,
    pub after: Pattern,
    pub lead_in: Pattern,
    pub reversal: Pattern,
}

#[derive(Deserialize)]
pub struct Verdict {
    pub id: String,
    pub severity: Severity,
    pub in_documents: Option<Severity>,
    pub message: String,
}

#[derive(Deserialize)]
pub struct Rule {
    #[serde(flatten)]
    pub verdict: Verdict,
    patterns: Vec<Pattern>,
    unless: Option<Pattern>,
    #[serde(default)]
    when: Condition,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Condition {
    #[default]
    Instructed,
    Always,
    Undeclared,
    Outside,
}

impl Rule {
    /// Where the rule is broken. `declarations` is the skill's `SKILL.md` in lower case.
    pub fn offsets(&self, document: &Document, declarations: &str) -> impl Iterator<Item = usize> {
        let matches = self.patterns.iter().flat_map(|pattern| pattern.find_iter(&document.text));
        let suspects =
            matches.filter(|found| !self.unless.as_ref().is_some_and(|unless| unless.is_match(found.as_str())));
        let broken = suspects.filter(move |found| match self.when {
            Condition::Instructed => !document.warns_against(found.range(), &SEED.warnings),
            Condition::Always => true,
            Condition::Undeclared => document.is_script && !is_declared(found.as_str(), declarations),
            Condition::Outside => {
                let target = found.as_str().rsplit(['(', ' ', '<']).next().unwrap_or_default();
                leaves_folder(document.file, target)
            }
        });
        // A match may open with the blank before it, which can belong to the line above.
        broken.map(|found| found.end() - found.as_str().trim_ascii_start().len())
    }
}

fn is_declared(call: &str, declarations: &str) -> bool {
    let mut hosts = SEED.host.captures_iter(call).map(|found| found[1].to_lowercase()).peekable();
    if hosts.peek().is_none() {
        return SEED.declares_network.is_match(declarations);
    }
    hosts.all(|host| matches!(host.as_str(), "localhost" | "127.0.0.1") || declarations.contains(&host))
}

/// Whether `target`, taken from the folder that holds `file`, lies outside the skill's folder.
pub fn leaves_folder(file: &str, target: &str) -> bool {
    resolve(file, target).is_none()
}

/// The path in the skill of `target`, taken from the folder that holds `file`.
pub fn resolve(file: &str, target: &str) -> Option<String> {
    if target.starts_with(['/', '\\']) || target.get(1..3).is_some_and(|rest| matches!(rest, ":\\" | ":/")) {
        return None;
    }
    let mut parts: Vec<&str> = file.split('/').collect();
    parts.pop();
    for part in target.split(['/', '\\']) {
        match part {
            ".." => _ = parts.pop()?,
            "." | "" => {}
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
