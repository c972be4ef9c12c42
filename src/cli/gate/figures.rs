//! Rulings and results as text.

use itertools::Itertools;

use crate::cli::output::{count, table, word};
use crate::domain::gate::ruling::Ruling;
use crate::domain::gate::summary::{ArmFigures, Passes};
use crate::domain::text::one_line;
use crate::engine::gate::Estimate;
use crate::engine::gate::run::Evaluation;

pub fn ruling(ruling: &Ruling) -> String {
    let tiers = ruling.close_tiers.iter().map(|tier| tier.name()).join(" or ");
    let close =
        (!tiers.is_empty()).then(|| format!("one {tiers} case would flip this; `evals run --add-cases N` adds more"));
    let lines = ruling.reasons.iter().chain(&close).map(|line| format!("\n  {}", one_line(line)));
    format!("{}: {}{}", ruling.name, word(&ruling.status), lines.collect::<String>())
}

pub fn evaluation(evaluation: &Evaluation) -> String {
    let figures = &evaluation.figures;
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".into());
    let row = |name: &str, cell: &dyn Fn(&ArmFigures) -> String| {
        [name.to_owned()].into_iter().chain(figures.arms().map(cell)).collect_vec()
    };
    let mut gains = row("gain (95%)", &|arm| {
        arm.gain
            .map_or("undefined".into(), |gain| format!("{:+.2} ({:+.2} to {:+.2})", gain.value, gain.low, gain.high))
    });
    gains[1].clear();
    let rows = [
        row("easy", &|arm| passes(arm.easy)),
        row("medium", &|arm| passes(arm.medium)),
        row("hard", &|arm| passes(arm.hard)),
        row("all", &|arm| passes(arm.all)),
        gains,
        row("stability", &|arm| or_dash(arm.stability.map(percent))),
        row("note", &|arm| or_dash(arm.note.map(|note| format!("{note:.1}")))),
        row("unfinished runs", &|arm| arm.unfinished_runs.to_string()),
        row("tokens", &|arm| arm.tokens.to_string()),
        row("seconds", &|arm| format!("{:.1}", arm.millis as f64 / 1000.0)),
    ];
    let reference = if figures.reference_is_candidate { "reference (the same)" } else { "reference" };
    let mut lines = vec![table(&[&evaluation.ruling.name, "vanilla", reference, "candidate"], rows)];
    lines.extend(figures.coverage.map(|coverage| format!("Cases test {} of the skill's claims.", percent(coverage))));
    lines.extend(figures.untested_claims.iter().map(|claim| format!("  not tested: {}", one_line(claim))));
    lines.push(format!("{}, {} from the cache.", count(evaluation.runs, "run"), evaluation.cached));
    lines.push(ruling(&evaluation.ruling));
    lines.join("\n") + "\n"
}

pub fn estimate(name: &str, Estimate { runs, cached, calls, tokens, cost }: &Estimate) -> String {
    let cost = cost.map(|cost| format!(", which cost {cost:.2}")).unwrap_or_default();
    format!(
        "{name}: {}, {cached} from the cache; about {} and {tokens} tokens{cost}.",
        count(runs, "run"),
        count(calls, "call")
    )
}

fn passes(Passes { passed, failed, errors, rate }: Passes) -> String {
    let rate = rate.map(|rate| format!(" ({})", percent(rate))).unwrap_or_default();
    let errors = if errors > 0 { format!(", {}", count(errors, "error")) } else { String::new() };
    format!("{passed}/{}{rate}{errors}", passed + failed)
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}
