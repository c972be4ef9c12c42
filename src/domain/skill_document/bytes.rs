//! A skill's files are kept as text. One that is none, such as a font, is kept in Base64 behind a mark.

use std::borrow::Cow;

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
