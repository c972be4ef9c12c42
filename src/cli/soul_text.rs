//! The soul in words, for people.

use itertools::Itertools;

use super::output::{count, date, table, word};
use crate::domain::soul::matrix::Dimension;
use crate::domain::text::brief;
use crate::engine::soul::Status;
use crate::engine::soul::evolve::{Passed, SoulChange};
use crate::engine::soul::observe::{Extracted, Supplied};
use crate::engine::soul::state::{Drift, ShownSoul, SoulQuote};
use crate::engine::soul::versions::SoulVersion;

const MOVES_SHOWN: usize = 5;
const QUOTES_SHOWN: usize = 3;

fn quotes(quotes: &[SoulQuote]) -> String {
    quotes
        .iter()
        .tail(QUOTES_SHOWN)
        .map(|quote| format!("    {}: {}\n", quote.session_id, brief(&quote.quote, 100)))
        .collect()
}

fn awaiting(drifts: &[Drift]) -> Option<String> {
    let drifts = drifts
        .iter()
        .map(|drift| {
            format!(
                "{} {} (you approved {}, and {} is served)",
                drift.dimension, drift.value, drift.approved, drift.served
            )
        })
        .join("; ");
    (!drifts.is_empty()).then(|| {
        format!("Waiting for your approval: {drifts}.\nRun `skillmill soul approve` or `skillmill soul decline`.")
    })
}

pub fn soul(soul: &ShownSoul) -> String {
    let row = |dimension: Dimension| {
        let (matrix, values) =
            if dimension.is_emotion() { ("emotion", &soul.emotion) } else { ("personality", &soul.personality) };
        let waiting = soul
            .buffers
            .get(&dimension)
            .and_then(|buffer| Some(format!("{} {}", buffer.len(), word(&buffer.first()?.direction))));
        [matrix.into(), dimension.to_string(), format!("{:.2}", values.get(dimension)), waiting.unwrap_or_default()]
    };
    let moves = soul.moves.iter().tail(MOVES_SHOWN).map(|moved| {
        format!(
            "{} {} to {}: {}\n{}",
            moved.dimension,
            moved.old_value,
            moved.new_value,
            moved.reason,
            quotes(&moved.quotes)
        )
    });
    let profile = soul.profile.clone().unwrap_or(
        "There is no profile yet. One is made once several conversations have asked for the same thing.".into(),
    );
    let parts = [
        Some(table(&["MATRIX", "TRAIT", "VALUE", "OBSERVATIONS WAITING"], Dimension::ALL.map(row))),
        Some(moves.collect::<String>().trim_end().to_owned()).filter(|moves| !moves.is_empty()),
        awaiting(&soul.awaiting_approval),
        Some(profile),
    ];
    parts.into_iter().flatten().join("\n\n")
}

pub fn extracted(extracted: &Extracted, facet: String) -> String {
    if extracted.status == Status::Ok {
        return facet;
    }
    let kept = extracted
        .replaceable
        .iter()
        .map(|stored| format!("  {}: {}\n", stored.facet.session_id, brief(&stored.facet.brief_summary, 80)));
    format!(
        "The limit of facets in 24 hours is reached. This would have been recorded:\n\n{facet}\nTo keep it in place of one of these, add --replace ID:\n{}",
        kept.collect::<String>()
    )
}

pub fn supplied(supplied: &Supplied, facet: String) -> String {
    let Supplied { stored_count, skipped_low_confidence, skipped_no_evidence, skipped_surplus, .. } = supplied;
    match supplied.extracted.status {
        Status::Blocked => extracted(&supplied.extracted, facet),
        Status::Ok => format!(
            "Stored {}. Skipped {skipped_low_confidence} for low confidence, {skipped_no_evidence} whose evidence the user \
            did not say, and {skipped_surplus} past one for each matrix.",
            count(stored_count, "observation")
        ),
    }
}

pub fn changes(changes: &[SoulChange]) -> String {
    let line = |change: &SoulChange| {
        let approval = if change.needs_approval { " It needs your approval." } else { "" };
        format!("{}: {}{approval}\n{}", change.summary(), change.evidence, quotes(&change.quotes))
    };
    changes.iter().map(line).collect()
}

pub fn passed(passed: &Passed) -> String {
    let tag = passed.version_tag.as_ref().map(|tag| format!(" It is {tag}.")).unwrap_or_default();
    [Some(changes(&passed.changes) + &passed.reason + &tag), awaiting(&passed.awaiting_approval)]
        .into_iter()
        .flatten()
        .join("\n")
}

pub fn versions(versions: &[SoulVersion]) -> String {
    let row = |version: &SoulVersion| {
        [version.tag.clone(), date(version.timestamp), version.trigger.clone(), version.summary.clone()]
    };
    table(&["TAG", "DATE (UTC)", "TRIGGER", "CHANGE"], versions.iter().map(row))
}
