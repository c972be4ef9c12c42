//! Walks files and folders, and hands each file to the format that claims it.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use super::agents::{self, opencode::folder};
use super::ids::DerivedIds;
use super::source::{self, Source};
use super::{FILE_FORMATS, Item, Problem, Report, TEXT_FORMATS};

/// Streams the conversations in `paths` to `each`, until it breaks. A folder is read in the order of its names, and the
/// files and whole folders that are not `wanted` are passed over.
pub fn read_wanted(paths: &[PathBuf], wanted: &dyn Fn(&Path) -> bool, each: &mut dyn FnMut(Item) -> ControlFlow<()>) {
    let mut ids = DerivedIds::default();
    let _ = paths.iter().try_for_each(|root| {
        let mut entries = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| wanted(entry.path()));
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let cause =
                        error.io_error().map_or("this link leads to a folder above it".into(), source::unreadable);
                    each(Item::Problem(Problem { path: error.path().unwrap_or(root).into(), line: None, cause }))?;
                    continue;
                }
            };
            let mut report = Report::new(entry.path(), &mut ids, each);
            if entry.file_type().is_dir() {
                if agents::holds_tool_output(entry.path()) {
                    entries.skip_current_dir();
                    each(Item::Skipped(entry.into_path()))?;
                } else if folder::is_session(entry.path()) {
                    entries.skip_current_dir();
                    folder::read(&mut report)?;
                } else if folder::is_parts(entry.path()) {
                    entries.skip_current_dir();
                }
            } else if entry.depth() == 0 || entry.file_type().is_file() {
                read_file(&mut report, entry.depth() == 0)?;
            } else {
                // Opening a pipe or a device could wait forever, so only a named one is read.
                each(Item::Skipped(entry.into_path()))?;
            }
        }
        ControlFlow::Continue(())
    });
}

fn read_file(report: &mut Report, is_named: bool) -> ControlFlow<()> {
    let source = match Source::open(report.path) {
        Ok(source) => source,
        Err(error) => return report.problem(None, source::unreadable(&error)),
    };
    let is_empty = source.is_empty();
    let needs_file = FILE_FORMATS.iter().any(|format| (format.claims)(&source));
    report.read(source, if needs_file { &FILE_FORMATS } else { &TEXT_FORMATS })?;
    if !report.is_blank {
        ControlFlow::Continue(())
    } else if !is_named || report.is_recognised {
        (report.each)(Item::Skipped(report.path.into()))
    } else if is_empty {
        report.problem(None, "the file is empty")
    } else {
        let known = TEXT_FORMATS.iter().chain(&FILE_FORMATS).map(|format| format.name).join("; ");
        report.problem(None, format!("no conversation in a known format ({known})"))
    }
}
