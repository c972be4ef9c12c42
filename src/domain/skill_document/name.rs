//! A skill's name, which is also the name of its folder.

use itertools::Itertools;

const MAX_NAME_CHARS: usize = 64;
/// Leaves room for a suffix that tells two skills apart.
const MAX_SLUG_CHARS: usize = 48;

pub fn is_valid_name(name: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
    name.len() <= MAX_NAME_CHARS && name.split('-').all(is_word)
}

/// A valid name from any text, cut at the end of a word where it can be.
pub fn slug(text: &str) -> String {
    let ascii = deunicode::deunicode(text).to_ascii_lowercase().replace('\'', "");
    let words = ascii.split(|character: char| !character.is_ascii_alphanumeric());
    let mut slug = words.filter(|word| !word.is_empty()).join("-");
    if slug.len() > MAX_SLUG_CHARS {
        slug.truncate(slug[..=MAX_SLUG_CHARS].rfind('-').unwrap_or(MAX_SLUG_CHARS));
    }
    if slug.is_empty() { "skill".into() } else { slug }
}
