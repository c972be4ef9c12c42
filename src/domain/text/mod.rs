//! Reading and wording plain text, in English and Chinese.

pub mod fence;
mod fields;
pub mod language;
pub mod one_off;
pub mod own_words;
pub mod shell;
pub mod words;

use unicode_segmentation::UnicodeSegmentation;

use super::pattern::pattern;

/// At most the first `characters` of a text.
pub fn head(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}

/// At most the last `characters` of a text.
pub fn tail(text: &str, characters: usize) -> &str {
    text.char_indices().rev().nth(characters.saturating_sub(1)).map_or(text, |(start, _)| &text[start..])
}

/// One line of at most `characters`, with a mark where it was cut.
pub fn brief(text: &str, characters: usize) -> String {
    let line = one_line(head(text, characters * 4));
    match head(&line, characters) {
        kept if kept.len() < line.len() => format!("{}…", head(kept, characters - 1).trim_end()),
        _ => line,
    }
}

pub fn one_line(text: &str) -> String {
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// A file's name or an identifier keeps its case.
pub fn capitalised(text: &str) -> String {
    if pattern!(r"^[a-z0-9-]+[./_][A-Za-z]").is_match(text) {
        return text.to_owned();
    }
    let mut characters = text.chars();
    characters.next().map(|first| first.to_uppercase().chain(characters).collect()).unwrap_or_default()
}

pub fn uncapitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().map(|first| first.to_lowercase().chain(characters).collect()).unwrap_or_default()
}

/// The lines outside fenced code.
pub fn prose_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut fences = fence::Fences::default();
    text.lines().map(str::trim).filter(move |line| !fences.pass(line) && !fences.is_open() && !line.is_empty())
}

pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    prose_lines(text).flat_map(UnicodeSegmentation::unicode_sentences).flat_map(split_uncapitalised).map(str::trim)
}

/// Unicode ends a sentence only before a capital, which people in a hurry leave out. Abbreviations are short.
fn split_uncapitalised(text: &str) -> impl Iterator<Item = &str> {
    let ends = pattern!(r"([a-z]{4}|\d[a-z]{3}|[A-Z]{2}|\b(it|on|up|out|now|ok|too|red))\. +[a-z0-9]").find_iter(text);
    let ends = ends.map(|found| found.end() - 1).chain([text.len()]);
    ends.scan(0, |start, end| Some(&text[std::mem::replace(start, end)..end]))
}

pub fn is_han(character: char) -> bool {
    ('\u{3400}'..='\u{9fff}').contains(&character)
}

/// The language that the engine writes its own words in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tongue {
    English,
    Chinese,
}

impl Tongue {
    pub fn of(text: &str) -> Self {
        let han = text.chars().filter(|&character| is_han(character)).count();
        // One character says about as much as four letters.
        if han * 4 > text.chars().filter(char::is_ascii_alphabetic).count() { Self::Chinese } else { Self::English }
    }

    pub fn pick<T>(self, english: T, chinese: T) -> T {
        match self {
            Self::English => english,
            Self::Chinese => chinese,
        }
    }
}
