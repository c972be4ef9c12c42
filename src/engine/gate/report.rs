//! One HTML page that compares the arms of each skill, with no script and nothing to fetch.

use itertools::Itertools;
use minijinja::value::Serde;
use serde_json::{Value, json};

use super::release::dossier;
use super::{Bench, Shelf};
use crate::domain::error::{Context, Result};
use crate::domain::gate::results::{Arm, Grade, NoteScores, Results};
use crate::domain::gate::suite::Tier;
use crate::domain::gate::summary::Figures;

pub async fn report(bench: &Bench<'_>, shelves: &[Shelf<'_>]) -> Result<String> {
    let mut skills = Vec::new();
    for shelf in shelves {
        let (dossier, policy) = dossier(bench, shelf).await?;
        skills.push(json!({
            "ruling": dossier.ruling(&policy),
            "findings": dossier.findings,
            "is_stale": dossier.current_results(&policy).is_err(),
            "results": dossier.results.as_ref().ok().and_then(Option::as_ref).map(comparison),
        }));
    }
    // The extension makes the template escape every value.
    let page = minijinja::Environment::new().render_named_str(
        "report.html",
        include_str!("report.html"),
        Serde(json!({"skills": skills})),
    );
    page.context("writing the report")
}

fn comparison(results: &Results) -> Value {
    let figures = Figures::of(results);
    let runs = results.runs.iter().into_group_map_by(|run| (run.case.as_str(), run.arm));
    let cases = results.cases.iter().enumerate().map(|(index, case)| {
        let arms = Arm::ALL.into_iter().zip(figures.arms()).map(|(arm, figures)| {
            let runs = runs.get(&(case.id.as_str(), arm)).into_iter().flatten();
            let runs = runs.map(|run| json!({"run": run, "passes": run.grade.as_ref().map(Grade::passes)}));
            json!({"name": arm, "outcome": figures.outcomes[index], "runs": runs.collect_vec()})
        });
        json!({"case": case, "arms": arms.collect_vec()})
    });
    let rates = Tier::ALL.map(|tier| (tier, figures.arms().map(|arm| arm.tiers()[tier as usize].rate)));
    let notes = NoteScores::DIMENSIONS.map(|name| (name, figures.arms().map(|arm| arm.note_dimensions.get(name))));
    json!({
        "basis": results.basis, "repeats": results.repeats, "claims": results.claims, "figures": figures,
        "cases": cases.collect_vec(), "rates": rates, "notes": notes,
    })
}
