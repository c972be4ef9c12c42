//! The cues, word classes and example sentences in `seeds/language.yaml`.

use std::collections::{BTreeMap, HashSet};
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde::Deserialize;

use crate::domain::pattern::Pattern;

pub static LANGUAGE: LazyLock<Language> = LazyLock::new(|| {
    serde_yaml::from_str(include_str!("../../../seeds/language.yaml")).expect("seeds/language.yaml is valid")
});

#[derive(Deserialize)]
pub struct Language {
    pub cues: Cues,
    pub choices: Vec<Vec<Cue>>,
    pub chores: BTreeMap<String, Cue>,
    pub stop_words: WordSet,
    pub vague_words: WordSet,
    pub framing_words: WordSet,
    pub verbs: WordSet,
    pub light_verbs: WordSet,
    pub public_names: WordSet,
    pub examples: Examples,
}

/// The seed file says what each one marks.
#[derive(Deserialize)]
pub struct Cues {
    pub request: Cue,
    pub new_subject: Cue,
    pub reference: Cue,
    pub acceptance: Cue,
    pub complaint: Cue,
    pub frustration: Cue,
    pub giving_up: Cue,
    pub directive: Cue,
    pub requirement: Cue,
    pub personal: Cue,
    pub swap: Cue,
    pub idiom: Cue,
    pub standing: Cue,
    pub exception: Cue,
    pub preamble: Cue,
    pub farewell: Cue,
    pub invitation: Cue,
    pub closing: Cue,
    pub asking: Cue,
    pub obstacle: Cue,
    pub look_up: Cue,
    pub housekeeping: Cue,
    pub browsing: Cue,
    pub glance: Cue,
    pub checking: Cue,
    pub committing: Cue,
    pub fetching: Cue,
    pub runner: Cue,
    pub steering: Cue,
    pub go_ahead: Cue,
    pub dealings: Cue,
    pub trouble: Cue,
    pub outage: Cue,
    pub intention: Cue,
    pub instruction: Cue,
    pub paste: Cue,
    pub about_text: Cue,
    pub letter: Cue,
    pub liking: Cue,
}

pub fn cues() -> &'static Cues {
    &LANGUAGE.cues
}

#[derive(Deserialize)]
pub struct Examples {
    pub opening: Vec<String>,
    pub following: Vec<String>,
    pub small_talk: Vec<String>,
}

impl Examples {
    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.opening.iter().chain(&self.following).chain(&self.small_talk)
    }
}

/// A pattern, compiled on first use because most commands need none.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Cue {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Pattern>,
}

impl Cue {
    pub fn regex(&self) -> &Regex {
        // Keyboards differ in their apostrophes.
        let compile = || format!("(?ix){}", self.source.replace('\'', "['’]")).try_into().expect("the cue is valid");
        self.compiled.get_or_init(compile)
    }

    pub fn marks(&self, text: &str) -> bool {
        self.regex().is_match(text)
    }

    /// The text after a cue that matches at its start.
    pub fn strip<'a>(&self, text: &'a str) -> &'a str {
        self.regex().find(text).filter(|found| found.start() == 0).map_or(text, |found| &text[found.end()..])
    }
}

#[derive(Deserialize)]
#[serde(from = "String")]
pub struct WordSet(HashSet<String>);

impl From<String> for WordSet {
    fn from(words: String) -> Self {
        Self(words.split_whitespace().map(str::to_owned).collect())
    }
}

impl WordSet {
    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }
}

/// The plain form of a known verb, from that form or from the one in -ing.
pub fn plain_verb(word: &str) -> Option<String> {
    let word = word.to_lowercase();
    let root = word.strip_suffix("ing").filter(|root| root.is_ascii() && !root.is_empty());
    let guesses = root.into_iter().flat_map(|root| [root.into(), format!("{root}e"), root[..root.len() - 1].into()]);
    std::iter::once(word.clone()).chain(guesses).find(|guess| LANGUAGE.verbs.has(guess))
}

/// Whether a sentence opens with a verb in its plain form.
pub fn is_order(sentence: &str) -> bool {
    sentence.split_whitespace().next().is_some_and(|first| LANGUAGE.verbs.has(&first.to_lowercase()))
}
