//! Text that a command is given in a file.

use std::io::Read;
use std::path::Path;

use crate::domain::error::{Context, Error, Result};

/// Reads a file that a person saved. `-` is standard input.
pub fn read_text(path: &Path, most_bytes: u64) -> Result<String> {
    let doing = format!("reading {}", path.display());
    let source: Box<dyn Read> = if path.as_os_str() == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(path).context(&doing)?)
    };
    let mut text = String::new();
    encoding_rs_io::DecodeReaderBytes::new(source).take(most_bytes + 1).read_to_string(&mut text).context(&doing)?;
    if text.len() as u64 > most_bytes {
        return Err(Error::too_large(format!("{} has more than {} MiB", path.display(), most_bytes >> 20)));
    }
    Ok(text)
}
