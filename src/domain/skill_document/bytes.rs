//! A skill's files are kept as text. One that is none, such as a font, is kept in Base64 behind a mark.

use std::borrow::Cow;
use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

/// A code point that is reserved for use inside programs.
const MARK: char = '\u{FDD0}';

pub fn from_bytes(bytes: Vec<u8>) -> String {
    match str::from_utf8(&bytes) {
        Ok(text) if !text.contains('\0') && !text.starts_with(MARK) => text.into(),
        _ => format!("{MARK}{}", BASE64_STANDARD.encode(bytes)),
    }
}

pub fn to_bytes(stored: &str) -> Cow<'_, [u8]> {
    let decoded = stored.strip_prefix(MARK).and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
    decoded.map_or(stored.as_bytes().into(), Cow::Owned)
}

pub fn is_executable(path: &str, stored: &str) -> bool {
    path.starts_with("scripts/") || stored.starts_with("#!")
}

/// Without a byte order mark, and in UTF-8 if the mark named another encoding.
pub fn decoded(bytes: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::new();
    encoding_rs_io::DecodeReaderBytes::new(bytes).read_to_end(&mut decoded).expect("memory can be read");
    decoded
}

/// What a scanner can read in a file. One stray byte must not hide a script, so a binary file gives its ASCII.
pub fn legible(bytes: &[u8]) -> String {
    let mut decoded = decoded(bytes);
    if str::from_utf8(&decoded).is_err() && decoded.contains(&0) {
        let is_noise = |byte: &u8| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace();
        decoded.iter_mut().filter(|byte| is_noise(byte)).for_each(|byte| *byte = b' ');
    }
    String::from_utf8_lossy_owned(decoded)
}
