//! The scanner's findings on a whole skill, and those that a maintainer has accepted.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::bundle::Bundle;
use super::digest;
use crate::domain::error::{Error, Result};
use crate::domain::redact::redact;
use crate::domain::scan::{self, Finding, Severity};
use crate::domain::skill_document::{Files, legible};
use crate::domain::text::one_line;

const MAX_REASON_CHARS: usize = 500;

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct SkillFinding {
    pub skill: String,
    #[serde(flatten)]
    pub finding: Finding,
    /// Stays the same when the line moves, and changes when its text does.
    pub id: String,
    /// Why a maintainer accepted it.
    pub accepted: Option<String>,
}

/// Only `id` decides what is accepted. The rest is for whoever reviews the list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, sqlx::FromRow)]
pub struct Acceptance {
    pub id: String,
    pub skill: String,
    pub rule: String,
    pub file: String,
    pub reason: String,
}

impl SkillFinding {
    pub fn acceptance(&self, reason: &str) -> Result<Acceptance> {
        let reason = one_line(&redact(reason));
        if !(1..=MAX_REASON_CHARS).contains(&reason.chars().count()) {
            return Err(Error::usage(format!(
                "accepting a finding takes a reason of 1 to {MAX_REASON_CHARS} characters"
            )));
        }
        let (rule, file) = (self.finding.rule.clone(), self.finding.file.clone());
        Ok(Acceptance { id: self.id.clone(), skill: self.skill.clone(), rule, file, reason })
    }

    /// It quotes none of the text.
    pub fn summary(&self) -> String {
        format!("{} in {}, line {}", self.finding.rule, self.finding.file, self.finding.line)
    }

    pub fn is_open(&self, severity: Severity) -> bool {
        self.accepted.is_none() && self.finding.severity == severity
    }
}

pub fn findings(bundle: &Bundle, accepted: &[Acceptance]) -> Vec<SkillFinding> {
    let mut texts: Files = bundle.files.iter().map(|(path, file)| (path.clone(), legible(&file.bytes))).collect();
    let mut found = scan::scan(&texts);
    found.extend(bundle.links.iter().filter_map(|(path, target)| scan::scan_link(path, target)));
    found.extend(bundle.unreadable.as_deref().map(scan::unreadable));
    texts.extend(bundle.links.clone());

    let reasons: HashMap<&str, &str> = accepted.iter().map(|entry| (entry.id.as_str(), entry.reason.trim())).collect();
    let mut commands: HashMap<String, Vec<String>> = HashMap::new();
    let identify = |finding: Finding| {
        let of_file = || texts.get(&finding.file).map(|text| command_digests(text)).unwrap_or_default();
        let command = commands.entry(finding.file.clone()).or_insert_with(of_file).get(finding.line - 1);
        let id = digest(&(&bundle.name, &finding.rule, finding.severity, &finding.file, command))[..16].to_owned();
        let reason = reasons.get(id.as_str()).filter(|reason| !reason.is_empty() && bundle.unreadable.is_none());
        SkillFinding { skill: bundle.name.clone(), accepted: reason.map(|&reason| reason.into()), finding, id }
    };
    found.into_iter().map(identify).collect()
}

/// The findings that keep a version of a stored skill from being served.
pub fn obstacles(name: &str, files: &Files, accepted: &[Acceptance]) -> Vec<SkillFinding> {
    let mut found = findings(&Bundle::with_records(name, files), accepted);
    found.retain(|found| found.is_open(Severity::High));
    found
}

/// For each line, a hash of the whole command that it is part of, so that a change after a backslash counts too.
fn command_digests(text: &str) -> Vec<String> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let commands = lines.split_inclusive(|line| !line.ends_with('\\'));
    commands.flat_map(|command| std::iter::repeat_n(digest(&command), command.len())).collect()
}
