//! The files that the gate keeps beside a skill.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::skill_creator::Evals;
use super::suite::Suite;
use crate::domain::error::{Error, Result, without_values};
use crate::domain::skill_document::decoded;

/// Holds the suite, its input files and its results. It is neither shown to a runner nor packaged.
pub const EVALS_FOLDER: &str = "evals";
pub const SUITE: &str = "suite.json";
pub const SKILL_CREATOR_EVALS: &str = "evals.json";
/// The first of these that exists is the suite.
pub const SUITES: [&str; 2] = [SUITE, SKILL_CREATOR_EVALS];
pub const RESULTS: &str = "results.json";
pub const RELEASED: &str = "released.skill";
pub const REGISTRY: &str = "registry.json";
pub const REPORT: &str = "report.html";
pub const ACCEPTED: &str = "accepted-findings.json";
/// Where packages go. For a repository that is one skill, that is inside the skill.
pub const DIST_FOLDER: &str = "dist";

/// Whether a path in a skill's folder is one of the gate's own files, which are no part of the skill.
pub fn is_record(path: &str) -> bool {
    matches!(
        path.split_once('/'),
        Some(
            (EVALS_FOLDER, SUITE | SKILL_CREATOR_EVALS | RESULTS | RELEASED | ACCEPTED)
                | (EVALS_FOLDER | DIST_FOLDER, REGISTRY | REPORT)
        )
    )
}

pub fn read_json<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T> {
    let text = String::from_utf8(decoded(bytes)).map_err(|_| Error::invalid(format!("{name} is not UTF-8")))?;
    serde_json::from_str(&text).map_err(|error| Error::invalid(format!("{name}: {}", without_values(&error))))
}

/// Takes our format or skill-creator's.
pub fn read_suite(name: &str, bytes: &[u8]) -> Result<Suite> {
    let suite = match read_json::<Value>(name, bytes)?.get("evals") {
        Some(_) => read_json::<Evals>(name, bytes)?.into_suite(),
        None => read_json(name, bytes)?,
    };
    suite.validate().map(|()| suite).map_err(|error| Error { message: format!("{name}: {error}"), ..error })
}

/// What a run or a release left in the folder, as against the suite that its author wrote.
pub fn is_result(path: &str) -> bool {
    matches!(
        path.split_once('/'),
        Some((EVALS_FOLDER, RESULTS | RELEASED | ACCEPTED) | (DIST_FOLDER, REGISTRY | REPORT))
    )
}
