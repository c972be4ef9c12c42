//! Finds secrets with the patterns in `seeds/secrets.yaml`.

use std::ops::Range;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::domain::pattern::{Pattern, load_seed};

static SEED: LazyLock<Seed> = LazyLock::new(|| load_seed(include_str!("../../../seeds/secrets.yaml")));

#[derive(Deserialize)]
struct Seed {
    secrets: Vec<Rule>,
    fields: Vec<Rule>,
    request: Pattern,
    answers: Vec<Rule>,
    placeholder: Pattern,
    code: Pattern,
    tail: Pattern,
    grammar: Pattern,
    ordinary: Pattern,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rule {
    name: String,
    check: Check,
    pattern: Pattern,
}

/// The seed file explains each of these.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Check {
    Shape,
    Card,
    Random,
    Literal,
    Told,
}

pub struct Secret {
    pub range: Range<usize>,
    /// What it is, such as "private key".
    pub name: &'static str,
    check: Check,
}

impl Secret {
    /// Whether its form alone gives it away, with no help from the words around it.
    pub fn is_unmistakable(&self) -> bool {
        self.check == Check::Shape
    }

    /// The password `postgres` in a settings file says nothing about the same word elsewhere.
    pub(super) fn is_secret_anywhere(&self, text: &str) -> bool {
        self.check != Check::Literal || looks_random(text)
    }
}

/// Compiles the patterns, which the first request would otherwise wait for.
pub fn prepare() {
    LazyLock::force(&SEED);
}

/// In no order, and they may overlap.
pub fn find_secrets(text: &str) -> Vec<Secret> {
    // Nearly all text has none, and only a search for groups allocates.
    SEED.secrets.iter().filter(|rule| rule.pattern.is_match(text)).flat_map(|rule| rule.find(text)).collect()
}

/// What kind of secret an id holds, if any. One long number in ten passes for a card's, so that does not count.
pub fn secret_in_id(id: &str) -> Option<&'static str> {
    find_secrets(id).into_iter().find(|secret| secret.check != Check::Card).map(|secret| secret.name)
}

/// The whole of `value`, if it is a secret under this key of a JSON object or after this flag.
pub(super) fn find_in_field(key: &str, value: &str) -> Option<Secret> {
    let rule = SEED.fields.iter().find(|rule| rule.pattern.is_match(key) && rule.accepts(value, true))?;
    Some(rule.secret(0..value.len()))
}

pub(super) fn asks_for_secret(text: &str) -> bool {
    SEED.request.is_match(text)
}

/// The secrets in a reply to a request for one.
pub(super) fn find_in_answer(text: &str) -> Vec<Secret> {
    SEED.answers.iter().flat_map(|rule| rule.find(text)).collect()
}

impl Rule {
    fn find(&'static self, text: &str) -> impl Iterator<Item = Secret> {
        self.pattern.captures_iter(text).filter_map(|groups| {
            let found = groups.iter().skip(1).flatten().next()?;
            let mut range = found.range();
            let is_quoted = text[..range.start].ends_with(['"', '\'', '`', '“', '「']);
            if !is_quoted && self.check != Check::Shape {
                range.end -= SEED.tail.find(found.as_str()).map_or(0, |tail| tail.len());
            }
            self.accepts(&text[range.clone()], is_quoted).then(|| self.secret(range))
        })
    }

    fn secret(&'static self, range: Range<usize>) -> Secret {
        Secret { range, name: &self.name, check: self.check }
    }

    fn accepts(&self, value: &str, is_quoted: bool) -> bool {
        let word = without_punctuation(value);
        let is_literal = || {
            let is_talk = if word.contains(' ') { &SEED.grammar } else { &SEED.ordinary };
            word.chars().nth(2).is_some()
                && !SEED.placeholder.is_match(value)
                && !is_talk.is_match(word)
                && (is_quoted || !SEED.code.is_match(word))
        };
        match self.check {
            Check::Shape => true,
            Check::Card => passes_luhn(value),
            Check::Random => looks_random(word) && is_literal(),
            Check::Literal | Check::Told => is_literal(),
        }
    }
}

/// A final `!` may belong to the password or to the sentence.
pub(super) fn without_punctuation(value: &str) -> &str {
    value.trim_end_matches(['!', '?', '.'])
}

/// Unlike a word or an identifier: it has a digit, a symbol, or a case that keeps changing.
fn looks_random(value: &str) -> bool {
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    let mixes_case = value.len() >= 12 && (value.len() / 3..value.len() * 3 / 4).contains(&capitals);
    let has_mark = value.contains(|character: char| character.is_ascii_digit() || "!@#$%^&*+".contains(character));
    !value.contains(' ') && (has_mark || mixes_case)
}

fn passes_luhn(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|character| character.to_digit(10));
    let weighted =
        digits.enumerate().map(|(place, digit)| if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit });
    weighted.sum::<u32>().is_multiple_of(10)
}
