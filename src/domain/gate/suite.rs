//! An eval suite: the cases that a skill is run on.

use itertools::Itertools;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::bundle::{Bundle, File};
use super::{digest, digest_bytes};
use crate::domain::error::{Error, Result};

pub const MAX_CASES: usize = 300;
const MAX_CHECKS: usize = 30;
const MAX_ID_BYTES: usize = 64;
const MAX_PATTERN_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    /// Whether the note judge applies. Left out, the model decides from the skill's text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub produces_documents: Option<bool>,
    pub cases: Vec<Case>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub id: String,
    pub tier: Tier,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failure_modes: Vec<FailureMode>,
    #[serde(default)]
    pub system_prompt: String,
    pub prompt: String,
    /// What the judge looks for.
    #[serde(default)]
    pub requirements: Vec<String>,
    #[serde(default)]
    pub criteria: Option<Criteria>,
    #[serde(default)]
    pub reference_answer: String,
    /// What code looks for.
    #[serde(default)]
    pub assertions: Vec<Assertion>,
    /// Input files, by their path in the skill's folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// The stored conversation that the case draws on, by its `conversation_id`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation_id: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tier {
    Easy,
    #[default]
    Medium,
    Hard,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureMode {
    LongChainDecay,
    FailedSelfCorrection,
    ComplexConstraints,
    ConsistencyCollapse,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Criteria {
    pub excellent: String,
    pub good: String,
    pub fair: String,
    pub poor: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Assertion {
    pub kind: AssertionKind,
    pub text: String,
}

/// Case is ignored.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AssertionKind {
    Contains,
    NotContains,
    /// The text is a regular expression, without look-around.
    Matches,
}

impl Tier {
    pub const ALL: [Self; 3] = [Self::Easy, Self::Medium, Self::Hard];

    pub fn name(self) -> &'static str {
        ["easy", "medium", "hard"][self as usize]
    }
}

impl Suite {
    pub fn validate(&self) -> Result<()> {
        if self.cases.len() > MAX_CASES {
            return Err(Error::too_large(format!("a suite has at most {MAX_CASES} cases")));
        }
        for (index, case) in self.cases.iter().enumerate() {
            if let Some(fault) = case.fault() {
                return Err(Error::invalid(format!("case {} {fault}", index + 1)));
            }
        }
        match self.cases.iter().map(|case| &case.id).duplicates().next() {
            Some(id) => Err(Error::invalid(format!("two cases have the id {id}"))),
            None => Ok(()),
        }
    }

    pub fn require_inputs(&self, bundle: &Bundle) -> Result<()> {
        self.cases.iter().try_for_each(|case| case.inputs(bundle).map(drop))
    }

    /// Changes with any case, and with any input file.
    pub fn digest(&self, bundle: &Bundle) -> String {
        digest(&(self, self.cases.iter().map(|case| case.input_digests(bundle)).collect_vec()))
    }

    /// Adds a case under the first id of its tier that is free.
    pub fn add(&mut self, case: Case) {
        let mut ids = (1..).map(|number| format!("{}-{number}", case.tier.name()));
        let id = ids.find(|id| self.cases.iter().all(|other| other.id != *id)).expect("numbers do not run out");
        self.cases.push(Case { id, ..case });
    }
}

impl Case {
    /// Why it cannot be run. It quotes nothing, since a case may draw on a conversation.
    pub fn fault(&self) -> Option<String> {
        let is_blank = |text: &String| text.trim().is_empty();
        let fault = if is_blank(&self.id) || self.id.len() > MAX_ID_BYTES {
            format!("needs an id of 1 to {MAX_ID_BYTES} bytes")
        } else if is_blank(&self.prompt) {
            "has no prompt".into()
        } else if self.requirements.is_empty() && self.assertions.is_empty() {
            "has no requirement and no assertion, so any output would pass".into()
        } else if self.requirements.len().max(self.assertions.len()).max(self.files.len()) > MAX_CHECKS {
            format!("has more than {MAX_CHECKS} requirements, assertions or files")
        } else if self.requirements.iter().chain(self.assertions.iter().map(|check| &check.text)).any(is_blank) {
            "has a blank requirement or assertion".into()
        } else {
            let is_broken = |check: &Assertion| check.kind == AssertionKind::Matches && check.pattern().is_none();
            format!("has no valid regular expression in assertion {}", self.assertions.iter().position(is_broken)? + 1)
        };
        Some(fault)
    }

    pub fn inputs<'a>(&'a self, bundle: &'a Bundle) -> Result<Vec<(&'a str, &'a File)>> {
        let find = |path: &'a String| {
            let missing =
                || Error::invalid(format!("case {} needs {path}, which is not in the skill's folder", self.id));
            let (path, file) = bundle.files.get_key_value(path.trim_start_matches("./")).ok_or_else(missing)?;
            Ok((path.as_str(), file))
        };
        self.files.iter().map(find).collect()
    }

    pub fn input_digests(&self, bundle: &Bundle) -> Vec<(String, String)> {
        self.inputs(bundle).into_iter().flatten().map(|(path, file)| (path.into(), digest_bytes(&file.bytes))).collect()
    }
}

impl Assertion {
    pub fn holds(&self, output: &str) -> bool {
        let is_found = || output.to_lowercase().contains(&self.text.to_lowercase());
        match self.kind {
            AssertionKind::Contains => is_found(),
            AssertionKind::NotContains => !is_found(),
            AssertionKind::Matches => self.pattern().is_some_and(|pattern| pattern.is_match(output)),
        }
    }

    fn pattern(&self) -> Option<Regex> {
        RegexBuilder::new(&self.text).case_insensitive(true).multi_line(true).size_limit(MAX_PATTERN_BYTES).build().ok()
    }
}
