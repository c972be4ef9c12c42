//! Writes a file in one step, so that an interruption leaves the old one whole.

use std::io::Write;
use std::path::Path;

use serde::Serialize;

use crate::domain::error::{Context, Result};

/// For a file of the user's own, which may be a link into their dotfiles.
pub fn replace_file(path: &Path, bytes: &[u8], is_executable: bool) -> Result<()> {
    put(&path.canonicalize().unwrap_or(path.into()), bytes, is_executable)
}

/// For an output. A link in its place, which someone else's skill could bring, is replaced and not followed.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    put(path, bytes, false)
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_output(path, (serde_json::to_string_pretty(value).context("writing JSON")? + "\n").as_bytes())
}

fn put(path: &Path, bytes: &[u8], is_executable: bool) -> Result<()> {
    let put = || {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        std::fs::create_dir_all(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if is_executable { 0o777 } else { 0o666 }));
        let mut file = builder.tempfile_in(folder)?;
        if let Some(old) = path.symlink_metadata().ok().filter(|old| old.is_file()) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(&path).map(drop).map_err(std::io::Error::from)
    };
    put().context(format!("writing {}", path.display()))
}
