//! Drafts an issue for the repository that a finding belongs to. It creates nothing.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::review::Shown;
use crate::domain::error::{Error, Result};
use crate::domain::pattern::pattern;
use crate::domain::redact::redact;
use crate::domain::text::brief;

/// Well within what a shell takes in one argument.
const MOST_BODY_BYTES: usize = 60_000;

#[derive(Debug, Deserialize, ToSchema)]
pub struct IssueFinding {
    pub title: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub category: String,
    pub evidence: Shown,
    #[serde(default)]
    pub impact: String,
    #[serde(default)]
    pub suggested_direction: String,
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct IssueRequest {
    pub finding: IssueFinding,
    #[schema(example = "owner/project")]
    pub project_repo: String,
    #[schema(example = "owner/skills")]
    pub skill_system_repo: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct IssueDraft {
    pub status: &'static str,
    pub target_repo: String,
    /// For a POSIX shell.
    pub draft_command: String,
}

/// A finding about skills, the soul or recipes goes to the skill system. Any other goes to the project.
pub fn route(IssueRequest { finding, project_repo, skill_system_repo }: IssueRequest) -> Result<IssueDraft> {
    if ![&project_repo, &skill_system_repo]
        .iter()
        .all(|name| pattern!(r"^[A-Za-z0-9][A-Za-z0-9_.-]*/[A-Za-z0-9_.-]+$").is_match(name))
    {
        return Err(Error::invalid("a repository is named as owner/name"));
    }
    let is_system = |label: &String| {
        pattern!(r"(?i)(^|[^a-z])(skills?|skillmill|soul|insight|facets?|recipes?)([^a-z]|$)|技能").is_match(label)
    };
    let target_repo =
        if finding.tags.iter().chain([&finding.category]).any(is_system) { skill_system_repo } else { project_repo };
    let evidence = finding.evidence.texts().join("\n\n");
    let parts =
        [("Evidence", &evidence), ("Impact", &finding.impact), ("Suggested direction", &finding.suggested_direction)];
    let body = parts
        .iter()
        .filter(|(_, text)| !text.trim().is_empty())
        .map(|(heading, text)| format!("## {heading}\n\n{}", text.trim()))
        .join("\n\n");
    if evidence.trim().is_empty() || body.len() > MOST_BODY_BYTES {
        return Err(Error::invalid(format!("a finding needs evidence, and may have {MOST_BODY_BYTES} bytes")));
    }
    let title = [finding.title.as_ref(), Some(&finding.impact)]
        .into_iter()
        .flatten()
        .find(|text| !text.trim().is_empty())
        .unwrap_or(&evidence);
    // Control characters could act on the terminal that the command is pasted into.
    let body = redact(&body).replace(|character: char| character.is_control() && character != '\n', " ");
    let options =
        [format!("--repo={target_repo}"), format!("--title={}", brief(&redact(title), 80)), format!("--body={body}")];
    let options = shlex::try_join(options.iter().map(String::as_str)).expect("there is no NUL left");
    Ok(IssueDraft { status: "ok", target_repo, draft_command: format!("gh issue create {options}") })
}
