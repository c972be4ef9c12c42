//! Tells the JSON formats apart by their records, and streams each to its reader.

use std::ops::ControlFlow;

use super::agents::{self, Agent};
use super::exports::{self, Export, openai};
use super::json::{self, Record, Records};
use super::source::Source;
use super::{Format, Report, limits};

pub(super) const FORMAT: Format = Format {
    name: r#"JSON Lines of {"id", "messages"}, a coding agent's log or a chat export"#,
    claims: json::claims,
    read,
};

/// A file that opens with this many records of something else is taken to be unrelated.
const MAX_FOREIGN_RECORDS: usize = 1000;

fn read(source: Source, report: &mut Report) -> ControlFlow<()> {
    // Faults wait here until a record shows the file's format. In a log, only those marked as broken JSON count.
    let mut faults: Vec<(u64, String, bool)> = Vec::new();
    let mut known: Option<&Export> = None;
    let mut records = Records::new(source.reader);
    while let Some(record) = records.next() {
        let parsed = record.parse();
        if known.is_none()
            && let Some(agent) = parsed.as_ref().ok().and_then(agents::recognise)
        {
            let mut broken = faults.into_iter().filter(|(_, _, is_broken)| *is_broken);
            broken.try_for_each(|(line, cause, _)| report.problem(Some(line), cause))?;
            return read_log(agent, [record].into_iter().chain(records), report);
        }
        known = match &parsed {
            Ok(object) => exports::recognise(object).or(known),
            Err(_) => known.or_else(|| exports::recognise_broken(&record)),
        };
        let line = record.line;
        drop(record);
        let Some(export) = known else {
            faults.extend(match parsed {
                Ok(object) => openai::conversation(object).err().map(|cause| (line, cause, false)),
                Err((line, cause)) => Some((line, cause, true)),
            });
            if faults.len() >= MAX_FOREIGN_RECORDS {
                break;
            }
            continue;
        };
        faults.drain(..).try_for_each(|(line, cause, _)| report.problem(Some(line), cause))?;
        match parsed.and_then(|object| (export.read)(object, report.path).map_err(|cause| (line, cause))) {
            Ok(conversation) => report.conversation(Some(line), conversation)?,
            Err((line, cause)) => report.problem(Some(line), cause)?,
        }
    }
    ControlFlow::Continue(())
}

fn read_log(agent: &Agent, records: impl Iterator<Item = Record>, report: &mut Report) -> ControlFlow<()> {
    let mut log = (agent.open)(report.path);
    let mut records = records.peekable();
    while let Some(record) = records.next() {
        match record.parse() {
            Ok(object) => log.add(&object),
            // The agent is still writing this line.
            Err(_) if record.is_cut_short() && records.peek().is_none() => {}
            Err((line, cause)) => report.problem(Some(line), cause)?,
        }
        if log.transcript().is_too_large() {
            return report.problem(None, limits::too_many_bytes());
        }
    }
    report.transcript(log.finish())
}
