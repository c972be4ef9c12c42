//! Reads the conversations in a zip, as a stream. Nothing is unpacked under a name.

use std::fs::File;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::Path;

use itertools::Itertools;
use zip::ZipArchive;

use super::agents::holds_tool_output;
use super::limits::{MAX_ARCHIVE_GROWTH, MIN_ARCHIVE_ALLOWANCE};
use super::source::{Source, unreadable};
use super::{Format, Report, TEXT_FORMATS};

pub(super) const FORMAT: Format = Format { name: "a zip of these", claims: |source| source.extension == "zip", read };

fn read(_: Source, report: &mut Report) -> ControlFlow<()> {
    match File::open(report.path).and_then(|file| Ok((file.metadata()?.len(), file))) {
        Ok((length, file)) => {
            let mut allowance = length.saturating_mul(MAX_ARCHIVE_GROWTH).max(MIN_ARCHIVE_ALLOWANCE);
            read_archive(file, &mut allowance, true, report)
        }
        Err(error) => report.problem(None, unreadable(&error)),
    }
}

/// Every entry draws on one allowance, so neither many entries nor overlapping ones can multiply the work.
fn read_archive(file: File, allowance: &mut u64, is_outermost: bool, report: &mut Report) -> ControlFlow<()> {
    let Ok(mut archive) = ZipArchive::new(file) else {
        return report.problem(None, "the zip is damaged or was not downloaded to its end");
    };
    let names = archive.file_names().enumerate().filter_map(|(index, name)| Some((name.ok()?.to_string(), index)));
    for (name, index) in names.sorted().collect_vec() {
        let extension = Path::new(&name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
        // A large ChatGPT export is a zip of zips.
        let is_archive = extension == "zip" && is_outermost;
        if !(is_archive || matches!(&*extension, "json" | "jsonl" | "ndjson" | "md")) || name.starts_with("__MACOSX") {
            continue;
        }
        // A reader may look beside its file, so no name may lead out of the archive.
        let inside: Vec<&str> = name.split(['/', '\\']).filter(|part| !matches!(*part, "" | "..")).collect();
        if Path::new(&inside.join("/")).ancestors().any(holds_tool_output) {
            continue;
        }
        let path = report.path.join(inside.join("/").replace(char::is_control, " "));
        let mut entry = match archive.by_index(index) {
            Ok(entry) => {
                let size = entry.size();
                entry.take(size)
            }
            Err(error) => {
                report.within(&path, |report| report.problem(None, format!("cannot be unpacked: {error}")))?;
                continue;
            }
        };
        let Some(left) = allowance.checked_sub(entry.limit()) else {
            let cause = format!(
                "the zip unpacks to more than the limit of {MAX_ARCHIVE_GROWTH} times its size; unpack it first"
            );
            return report.problem(None, cause);
        };
        *allowance = left;
        report.within(&path, |report| {
            let outcome = if is_archive {
                let copy = tempfile::tempfile().and_then(|mut copy| io::copy(&mut entry, &mut copy).map(|_| copy));
                copy.map(|copy| read_archive(copy, allowance, false, report))
            } else {
                Source::new(&path, entry).map(|source| report.read(source, &TEXT_FORMATS))
            };
            outcome.unwrap_or_else(|error| report.problem(None, unreadable(&error)))
        })?;
    }
    ControlFlow::Continue(())
}
