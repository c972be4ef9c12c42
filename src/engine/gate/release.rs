//! Scanning, ruling, the registry and packaging. None of it calls a model.

use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Bench, Shelf};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::gate::findings::{SkillFinding, findings};
use crate::domain::gate::results::Basis;
use crate::domain::gate::ruling::{Dossier, Policy, ReleaseStatus, Ruling};
use crate::domain::gate::suite::Suite;
use crate::domain::gate::summary::Figures;
use crate::domain::gate::validity;
use crate::formats::skill_archive;

/// How many skills are in memory at once.
const AT_ONCE: usize = 32;

#[derive(Debug, Serialize, ToSchema)]
pub struct RegistryEntry {
    #[serde(flatten)]
    pub ruling: Ruling,
    pub description: String,
    /// A stored skill's number, or else what its `metadata` says.
    pub version: Option<String>,
    /// The hash that results are tied to.
    pub digest: String,
    pub cases: usize,
    /// How many are not accepted, by rule.
    pub findings: BTreeMap<String, usize>,
    /// This and the figures are null unless the results are current.
    pub basis: Option<Basis>,
    pub figures: Option<Figures>,
}

/// For each skill, its findings.
pub async fn scan(shelves: &[Shelf<'_>]) -> Result<Vec<Vec<SkillFinding>>> {
    let mut found = Vec::new();
    for shelves in shelves.chunks(AT_ONCE) {
        let mut skills = Vec::new();
        for shelf in shelves {
            skills.push((shelf.bundle().await?, shelf.accepted().await?));
        }
        found.par_extend(skills.par_iter().map(|(bundle, accepted)| findings(bundle, accepted)));
    }
    Ok(found)
}

pub async fn accept(shelves: &[Shelf<'_>], id: &str, reason: &str) -> Result<SkillFinding> {
    let mut all = shelves.iter().zip(scan(shelves).await?);
    let found = all.find_map(|(shelf, found)| Some((shelf, found.into_iter().find(|found| found.id == id)?)));
    let (shelf, found) = found.ok_or_else(|| Error::not_found("no finding has that id"))?;
    let acceptance = found.acceptance(reason)?;
    shelf.accept(acceptance.clone()).await?;
    Ok(SkillFinding { accepted: Some(acceptance.reason), ..found })
}

/// What is wrong with a skill or with the files of its suite.
pub async fn validate(shelf: &Shelf<'_>) -> Result<Vec<String>> {
    let bundle = shelf.bundle().await?;
    let has_inputs = |suite: Option<Suite>| suite.map_or(Ok(()), |suite| suite.require_inputs(&bundle));
    let of_suite = shelf.suite().await.and_then(has_inputs).err().map(|error| format!("invalid: {error}"));
    Ok(validity::problems(&bundle).into_iter().chain(of_suite).collect())
}

/// The files are read once, so that what is ruled on is what was scanned, and what is then packaged.
pub(super) async fn dossier(bench: &Bench<'_>, shelf: &Shelf<'_>) -> Result<(Dossier, Policy)> {
    let (bundle, accepted) = (shelf.bundle().await?, shelf.accepted().await?);
    let (suite, results) = (shelf.suite().await, shelf.results().await);
    // A database that is away says nothing about the skill.
    let is_about_skill = |error: &&Error| matches!(error.kind, ErrorKind::Invalid | ErrorKind::TooLarge);
    let mut errors = suite.as_ref().err().into_iter().chain(results.as_ref().err());
    if let (Shelf::Stored(..), Some(error)) = (shelf, errors.find(|error| !is_about_skill(error))) {
        return Err(error.clone());
    }
    Ok((Dossier { findings: findings(&bundle, &accepted), bundle, suite, results }, bench.policy(shelf).await?))
}

pub async fn gate(bench: &Bench<'_>, shelves: &[Shelf<'_>]) -> Result<Vec<Ruling>> {
    let mut rulings = Vec::new();
    for shelf in shelves {
        let (dossier, policy) = dossier(bench, shelf).await?;
        let ruling = dossier.ruling(&policy);
        shelf.note_ruling(&ruling).await?;
        rulings.push(ruling);
    }
    Ok(rulings)
}

pub async fn registry(bench: &Bench<'_>, shelves: &[Shelf<'_>]) -> Result<Vec<RegistryEntry>> {
    let mut entries = Vec::new();
    for shelf in shelves {
        let (dossier, policy) = dossier(bench, shelf).await?;
        let mut document = dossier.bundle.document().unwrap_or_default();
        let results = dossier.current_results(&policy).ok();
        let open = dossier.findings.iter().filter(|found| found.accepted.is_none());
        entries.push(RegistryEntry {
            ruling: dossier.ruling(&policy),
            version: match shelf {
                Shelf::Stored(_, skill) => Some(skill.version.to_string()),
                Shelf::Folder(_) => document.metadata.remove("version"),
            },
            description: document.description,
            digest: dossier.bundle.digest(),
            cases: dossier.suite.iter().flatten().map(|suite| suite.cases.len()).sum(),
            findings: open.counts_by(|found| found.finding.rule.clone()).into_iter().collect(),
            basis: results.map(|results| results.basis.clone()),
            figures: results.map(Figures::of),
        });
    }
    Ok(entries)
}

/// The `.skill` file of a skill that is not blocked. The caller delivers it, and then notes the release.
pub async fn package(bench: &Bench<'_>, shelf: &Shelf<'_>) -> Result<(ReleaseStatus, Vec<u8>)> {
    let (dossier, policy) = dossier(bench, shelf).await?;
    let Ruling { status, reasons, .. } = dossier.ruling(&policy);
    if status == ReleaseStatus::Blocked {
        return Err(Error::new(ErrorKind::Conflict, format!("it is blocked: {}", reasons.join("; "))));
    }
    Ok((status, skill_archive::write(&dossier.bundle)?))
}
