//! The security scanner: reads a skill's scripts and instructions with the rules in `seeds/scanner.yaml`.

mod document;
mod rules;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::redact::find_secrets;
use super::skill_document::{Files, SKILL_FILE};
use document::Document;
pub use rules::resolve;
use rules::{SEED, Verdict, leaves_folder};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
}

/// The message never quotes the file, which may hold a key or an injected instruction.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    pub file: String,
    /// From 1.
    pub line: usize,
    pub message: String,
}

/// The findings in order of file and line. A rule reports a line once, at its highest severity.
pub fn scan(files: &Files) -> Vec<Finding> {
    let declarations = files.get(SKILL_FILE).map(|text| text.to_lowercase()).unwrap_or_default();
    files.iter().flat_map(|(file, text)| scan_file(file, text, &declarations)).collect()
}

/// Scans one file alone, so no network call in a script counts as declared.
pub fn scan_text(file: &str, text: &str) -> Vec<Finding> {
    scan_file(file, text, "")
}

/// The finding for a symbolic link, if its target lies outside the skill's folder.
pub fn scan_link(file: &str, target: &str) -> Option<Finding> {
    leaves_folder(file, target).then(|| about_file(&SEED.escaping_symlink, file))
}

/// What cannot be read has not been scanned, and must not pass for clean.
pub fn unreadable(cause: &str) -> Finding {
    Finding { message: format!("{} ({cause})", SEED.unreadable.message), ..about_file(&SEED.unreadable, SKILL_FILE) }
}

fn about_file(Verdict { id, severity, message, .. }: &Verdict, file: &str) -> Finding {
    Finding { rule: id.clone(), severity: *severity, file: file.to_owned(), line: 1, message: message.clone() }
}

fn scan_file(file: &str, text: &str, declarations: &str) -> Vec<Finding> {
    let document = Document::new(file, text);
    let finding = |verdict: &Verdict, offset: usize| Finding {
        rule: verdict.id.clone(),
        severity: verdict.in_documents.filter(|_| !document.is_script).unwrap_or(verdict.severity),
        file: file.to_owned(),
        line: document.line_number(offset),
        message: verdict.message.clone(),
    };
    let mut findings = Vec::new();
    if leaves_folder("", file) {
        findings.push(about_file(&SEED.escaping_file, file));
    }
    for rule in &SEED.rules {
        findings.extend(rule.offsets(&document, declarations).map(|offset| finding(&rule.verdict, offset)));
    }
    for secret in find_secrets(&document.text) {
        let verdict = if SEED.sample_value.is_match(&document.text[secret.range.clone()]) {
            &SEED.sample_secret
        } else if secret.is_unmistakable() {
            &SEED.certain_secret
        } else {
            &SEED.likely_secret
        };
        let message = format!("{} ({})", verdict.message, secret.name);
        findings.push(Finding { message, ..finding(verdict, secret.range.start) });
    }
    findings.sort_by(|a, b| (a.line, &a.rule, b.severity).cmp(&(b.line, &b.rule, a.severity)));
    findings.into_iter().dedup_by(|a, b| a.line == b.line && a.rule == b.rule).collect()
}
