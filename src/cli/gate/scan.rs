//! `scan`.

use clap::{Args, ValueEnum};
use itertools::Itertools;

use super::{Library, Targets};
use crate::cli::output::{count, word};
use crate::domain::error::Result;
use crate::domain::gate::findings::SkillFinding;
use crate::domain::scan::{Finding, Severity};
use crate::domain::text::one_line;
use crate::engine::gate::release;
use crate::formats::sarif::sarif;

#[derive(Args)]
pub struct Scan {
    #[command(flatten)]
    pub targets: Targets,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Accept the finding with this id, for as long as its line stays the same
    #[arg(long, value_name = "ID", requires = "reason")]
    accept: Option<String>,
    /// Why the finding is harmless
    #[arg(long, value_name = "TEXT", requires = "accept")]
    reason: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

impl Scan {
    pub(super) async fn run(&self, library: &Library) -> Result<bool> {
        let (shelves, output) = (library.shelves(), &library.output);
        if let Some((id, reason)) = self.accept.as_ref().zip(self.reason.as_ref()) {
            let accepted = release::accept(&shelves, id, reason).await?;
            return output.print(&accepted, |found| line(&found.skill, found)).map(|()| true);
        }
        let scanned = shelves.iter().map(|shelf| shelf.place()).zip(release::scan(&shelves).await?).collect_vec();
        let placed =
            scanned.iter().flat_map(|(place, findings)| findings.iter().map(move |found| (place.as_str(), found)));
        let findings = placed.clone().map(|(_, found)| found).collect_vec();
        let open = |severity| findings.iter().filter(|found| found.is_open(severity)).count();
        let [high, medium, low] = [Severity::High, Severity::Medium, Severity::Low].map(open);
        match self.format {
            Format::Sarif => output.print(&sarif(placed), |log| format!("{log:#}"))?,
            Format::Json => output.print(&serde_json::json!(findings), |list| list.to_string())?,
            Format::Text => output.print(&findings, |_| {
                let (skills, accepted) = (count(shelves.len(), "skill"), findings.len() - high - medium - low);
                let total = format!("{skills} scanned: {high} high, {medium} medium, {low} low, {accepted} accepted.");
                placed.map(|(place, found)| line(place, found)).chain([total]).join("\n")
            })?,
        }
        Ok(high == 0)
    }
}

fn line(place: &str, SkillFinding { finding, id, accepted, .. }: &SkillFinding) -> String {
    let Finding { rule, severity, file, line, message } = finding;
    let accepted = accepted.as_ref().map(|reason| format!(" Accepted: {reason}")).unwrap_or_default();
    one_line(&format!("{place}/{file}:{line}: {} {rule}: {message}. [{id}]{accepted}", word(severity)))
}
