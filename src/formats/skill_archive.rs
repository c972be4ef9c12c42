//! A `.skill` file: a zip with the skill's folder on top.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipArchive, ZipWriter};

use crate::domain::error::{Context, Error, Result};
use crate::domain::gate::bundle::{Allowance, Bundle, File};
use crate::domain::skill_document::{SKILL_FILE, portable};

/// The same files always give the same bytes: they go in order, with one date and two modes.
pub fn write(bundle: &Bundle) -> Result<Vec<u8>> {
    let doing = "writing the package";
    let instructions = portable(bundle.instructions()?)?;
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    let options = options.last_modified_time(DateTime::default()).system(System::Unix);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, file) in bundle.shipped() {
        let mode = if file.is_executable { 0o755 } else { 0o644 };
        zip.start_file(format!("{}/{path}", bundle.name), options.unix_permissions(mode)).context(doing)?;
        zip.write_all(if path == SKILL_FILE { instructions.as_bytes() } else { &file.bytes }).context(doing)?;
    }
    Ok(zip.finish().context(doing)?.into_inner())
}

pub fn read(bytes: &[u8]) -> Result<Bundle> {
    let broken = |error| Error::invalid(format!("the package is not a sound zip file: {error}"));
    let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(broken)?;
    let (mut bundle, mut allowance) = (Bundle::default(), Allowance::default());
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index).map_err(broken)?;
        if entry.is_dir() {
            continue;
        }
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let is_inside = !name.contains('\\') && name.split('/').all(|part| !matches!(part, "" | "." | ".."));
        let parts =
            name.split_once('/').filter(|(top, _)| is_inside && (bundle.name.is_empty() || *top == bundle.name));
        let (top, path) = parts.ok_or_else(|| Error::invalid("the package has a file outside the skill's folder"))?;
        bundle.name = top.into();
        let bytes = allowance.read(path, &mut entry)?;
        if entry.is_symlink() {
            bundle.links.insert(path.into(), String::from_utf8_lossy(&bytes).into_owned());
        } else {
            let is_executable = entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
            bundle.files.insert(path.into(), File { bytes, is_executable });
        }
    }
    Ok(bundle)
}
