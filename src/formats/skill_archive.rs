//! A `.skill` file: a zip with the skill's folder on top.

use std::io::{Cursor, Write};

use itertools::Itertools;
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

/// Reads the one skill in a zip, at whatever depth. Nothing is unpacked to disk, and no size that it claims is trusted.
pub fn read(bytes: &[u8]) -> Result<Bundle> {
    let broken = |error| Error::invalid(format!("it is neither a skill's folder nor a sound zip of one: {error}"));
    let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(broken)?;
    let names: Vec<String> =
        zip.file_names().map(|name| name.map(|name| name.replace('\\', "/"))).try_collect().map_err(broken)?;
    if names.iter().any(|name| name.starts_with('/') || name.split('/').any(|part| part == "..")) {
        return Err(Error::invalid("a path in it leads out of its folder"));
    }
    let roots = names.iter().filter_map(|name| name.strip_suffix(SKILL_FILE));
    let roots =
        roots.filter(|root| root.is_empty() || root.ends_with('/')).min_set_by_key(|root| root.matches('/').count());
    let [root] = roots[..] else {
        return Err(Error::invalid(format!("it holds {} skills, and has to hold one", roots.len())));
    };
    let name = root.trim_end_matches('/').rsplit('/').next().unwrap_or_default().into();
    let (mut bundle, mut allowance) = (Bundle { name, ..Bundle::default() }, Allowance::default());
    for (index, name) in names.iter().enumerate().filter(|(_, name)| !name.ends_with('/')) {
        let Some(path) = name.strip_prefix(root) else { continue };
        let mut entry = zip.by_index(index).map_err(broken)?;
        let bytes = allowance.read(path, &mut entry)?;
        if entry.is_symlink() {
            bundle.links.insert(path.into(), String::from_utf8_lossy_owned(bytes));
        } else {
            let is_executable = entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
            bundle.files.insert(path.into(), File { bytes, is_executable });
        }
    }
    Ok(bundle)
}
