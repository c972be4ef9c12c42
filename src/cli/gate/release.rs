//! `validate`, `registry`, `gate` and `package`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Library, Targets, evals, figures};
use crate::cli::input::read_text;
use crate::cli::output::{count, word};
use crate::domain::error::{Error, Result};
use crate::domain::gate::digest_bytes;
use crate::domain::gate::records::{DIST_FOLDER, REGISTRY};
use crate::domain::gate::ruling::{ReleaseStatus, Ruling};
use crate::engine::disk;
use crate::engine::gate::{Bench, Shelf, release};

const MAX_BASELINE_BYTES: u64 = 64 << 20;

#[derive(Args)]
pub struct Registry {
    #[command(flatten)]
    pub targets: Targets,
    /// [default: registry.json in the folder]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Args)]
pub struct Gate {
    #[command(flatten)]
    pub targets: Targets,
    /// Fail only if a skill is worse than in this registry.json, or in this output of `gate --json`
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    runner: evals::Runner,
}

#[derive(Args)]
pub struct Package {
    #[command(flatten)]
    pub targets: Targets,
    #[arg(long, value_name = "DIR", default_value = DIST_FOLDER)]
    out: PathBuf,
    #[command(flatten)]
    runner: evals::Runner,
}

#[derive(Serialize)]
struct Packaged {
    name: String,
    status: ReleaseStatus,
    file: PathBuf,
    sha256: String,
}

pub(super) async fn validate(library: &Library) -> Result<bool> {
    let (mut checked, mut lines, mut valid) = (Vec::new(), Vec::new(), 0);
    for shelf in library.shelves() {
        let problems = release::validate(&shelf).await?;
        lines.extend(problems.iter().map(|problem| format!("{}: {problem}", shelf.place())));
        valid += usize::from(problems.is_empty());
        checked.push(json!({"name": shelf.name(), "problems": problems}));
    }
    lines.push(format!("Valid: {valid} of {}.", count(checked.len(), "skill")));
    library.output.print(&checked, |_| lines.join("\n"))?;
    Ok(valid == checked.len())
}

impl Registry {
    pub(super) async fn run(&self, library: &Library) -> Result<bool> {
        if self.targets.changed_since.is_some() && self.out.is_none() {
            return Err(Error::usage(
                "a registry of the changed skills alone needs --out, or it would replace the whole one",
            ));
        }
        let path = library.destination(self.out.as_deref(), REGISTRY)?;
        let skills = release::registry(&library.bench(None), &library.shelves()).await?;
        let registry = json!({"skills": skills});
        disk::write_json(&path, &registry)?;
        let tally = tally(skills.iter().map(|entry| &entry.ruling));
        library.output.print(&registry, |_| format!("Wrote {}: {tally}.", path.display())).map(|()| true)
    }
}

impl Gate {
    pub(super) async fn run(&self, library: &Library) -> Result<bool> {
        let baseline = self.baseline.as_deref().map(read_baseline).transpose()?;
        let rulings = release::gate(&self.runner.bench(library, None)?, &library.shelves()).await?;
        let before = |ruling: &Ruling| baseline.as_ref().and_then(|statuses| statuses.get(&ruling.name).copied());
        let failing = rulings
            .iter()
            .filter(|ruling| ruling.is_worse_than(before(ruling)))
            .map(|ruling| &ruling.name)
            .collect_vec();
        let comparison = baseline.as_ref().map(|_| match failing.is_empty() {
            true => "None is worse than in the baseline.".into(),
            false => format!("Worse than in the baseline: {}.", failing.iter().join(", ")),
        });
        library.output.print(&rulings, |rulings| {
            rulings.iter().map(figures::ruling).chain([tally(rulings.iter()) + "."]).chain(comparison).join("\n")
        })?;
        Ok(failing.is_empty())
    }
}

impl Package {
    pub(super) async fn run(&self, library: &Library) -> Result<bool> {
        let (bench, shelves, mut packaged) = (self.runner.bench(library, None)?, library.shelves(), Vec::new());
        if let Some(name) = shelves.iter().map(Shelf::name).duplicates().next() {
            return Err(Error::usage(format!("two skills are named {name}, and one package would replace the other")));
        }
        for shelf in &shelves {
            match self.package(&bench, shelf).await {
                Ok(package) => packaged.push(package),
                Err(error) => library.complain(shelf, &error),
            }
        }
        let line = |package: &Packaged| format!("Wrote {} ({}).", package.file.display(), word(&package.status));
        library.output.print(&packaged, |packaged| packaged.iter().map(line).join("\n"))?;
        Ok(packaged.len() == shelves.len())
    }

    async fn package(&self, bench: &Bench<'_>, shelf: &Shelf<'_>) -> Result<Packaged> {
        let (status, package) = release::package(bench, shelf).await?;
        let file = self.out.join(format!("{}.skill", shelf.name()));
        disk::write_output(&file, &package)?;
        shelf.note_release(status, &package).await?;
        Ok(Packaged { name: shelf.name().into(), status, file, sha256: digest_bytes(&package) })
    }
}

fn read_baseline(path: &Path) -> Result<HashMap<String, ReleaseStatus>> {
    let json = serde_json::from_str::<Value>(&read_text(path, MAX_BASELINE_BYTES)?);
    let rulings = json.and_then(|json| Vec::<Ruling>::deserialize(json.get("skills").unwrap_or(&json)));
    let rulings = rulings.map_err(|error| {
        Error::usage(format!("{} is neither a registry nor the output of `gate --json`: {error}", path.display()))
    })?;
    Ok(rulings.into_iter().map(|ruling| (ruling.name, ruling.status)).collect())
}

fn tally<'a>(rulings: impl Iterator<Item = &'a Ruling> + Clone) -> String {
    let statuses = [ReleaseStatus::Certified, ReleaseStatus::Provisional, ReleaseStatus::Blocked];
    let with = |status: &ReleaseStatus| rulings.clone().filter(|ruling| ruling.status == *status).count();
    statuses.iter().map(|status| format!("{} {}", with(status), word(status))).join(", ")
}
