//! One change to a skill's evolution. The command, the API, the MCP tool and the pipeline all make it here.

use itertools::Itertools;
use serde_json::Value;

use super::{EVOLUTION_FILE, Evolution, stitch};
use crate::domain::error::{Error, Result};
use crate::domain::redact::redact;
use crate::domain::scan::{Severity, scan_text};
use crate::domain::skill_document::{Files, SKILL_FILE};

/// With neither part, it only stitches.
#[derive(Debug, Clone, Default)]
pub struct Lessons {
    pub add: Evolution,
    pub remove: Evolution,
}

impl Lessons {
    pub fn from_json(add: Option<Value>, remove: Option<Value>) -> Result<Self> {
        let parse =
            |part: Option<Value>| part.map_or(Ok(Evolution::default()), |part| Evolution::parse(&part.to_string()));
        Ok(Self { add: parse(add)?, remove: parse(remove)? })
    }

    /// A misspelt key would otherwise look like a lesson that was learned.
    pub fn warning(&self) -> Option<String> {
        let unknown = self.add.other_keys.keys().map(|key| format!("{key:?}")).join(", ");
        (!unknown.is_empty()).then(|| {
            format!(
                "not stitched into {SKILL_FILE}, only kept in {EVOLUTION_FILE}: {unknown}. \
                Lessons go under preferences, constraints, contexts, fixes or custom_prompts"
            )
        })
    }

    /// Changes nothing if it fails.
    pub fn apply(&self, files: &mut Files) -> Result<()> {
        let mut evolution = Evolution::of(files)?;
        evolution.remove(&self.remove);
        evolution.merge(self.add.clone());
        evolution.write_to(files)
    }

    /// For lessons that someone hands in. An agent may have copied a key, or an instruction that was planted on it.
    pub fn check(&self, files: &Files) -> Result<()> {
        let (added, stored) = (stitch("", &self.add)?, Evolution::of(files)?);
        if [&added, &self.add.to_json()].into_iter().any(|text| redact(text) != *text) {
            return Err(Error::invalid("a lesson holds what looks like a secret")
                .with_hint("Name an environment variable in its place."));
        }
        if let Some(finding) =
            scan_text(SKILL_FILE, &added).into_iter().find(|finding| finding.severity == Severity::High)
        {
            return Err(Error::invalid(format!("the scan found {} in a lesson: {}", finding.rule, finding.message)));
        }
        if self.remove.without(&stored) != Evolution::default() {
            return Err(Error::not_found(format!("{EVOLUTION_FILE} lacks an entry that is to be removed"))
                .with_hint("Give it under the same key, and word for word."));
        }
        let only_stitches = self.add == Evolution::default() && self.remove == Evolution::default();
        match only_stitches && !files.contains_key(EVOLUTION_FILE) && stored == Evolution::default() {
            true => Err(Error::not_found(format!("there is no {EVOLUTION_FILE} to stitch, and no lesson to add"))),
            false => Ok(()),
        }
    }
}
