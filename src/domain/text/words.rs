//! The words of a text that carry its subject.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use jieba_rs::Jieba;
use rust_stemmers::{Algorithm, Stemmer};

use super::language::LANGUAGE;
use super::{is_han, pattern};

/// Loaded only when Chinese text turns up.
pub(super) static SEGMENTER: LazyLock<Jieba> = LazyLock::new(Jieba::new);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Word {
    /// As written, in lower case.
    pub form: String,
    /// What its inflections have in common.
    pub term: String,
}

/// In order, without stop words and placeholders.
pub fn words(text: &str) -> Vec<Word> {
    let stemmer = Stemmer::create(Algorithm::English);
    let runs =
        pattern!(r"<[a-z][a-z0-9-]*>|\[REDACTED\]|\p{Han}+|(?-u:\b[A-Za-z]\d\d?[A-Za-z]\b)|[\p{L}--\p{Han}]{2,}")
            .find_iter(text)
            .map(|run| run.as_str());
    runs.filter(|run| !run.starts_with(['<', '[']))
        .flat_map(|run| if run.starts_with(is_han) { han_words(run) } else { vec![run] })
        .map(str::to_lowercase)
        .filter(|form| !LANGUAGE.stop_words.has(form) && form.len() <= 40)
        .map(|form| Word { term: stemmer.stem(&form).into_owned(), form })
        .collect()
}

fn han_words(run: &str) -> Vec<&str> {
    SEGMENTER.cut(run, true).into_iter().map(|token| token.word).collect()
}

pub fn terms(text: &str) -> BTreeSet<String> {
    words(text).into_iter().map(|word| word.term).collect()
}

/// The terms in a name such as `getUserDetails`.
pub fn identifier_terms(name: &str) -> BTreeSet<String> {
    identifier_words(name).into_iter().map(|word| word.term).collect()
}

/// A prefix that ends in two underscores names the server that has the tool, and is left out.
pub fn identifier_words(name: &str) -> Vec<Word> {
    words(&pattern!("([a-z])([A-Z])").replace_all(name.rsplit("__").next().unwrap_or(name), "$1 $2"))
}

/// The share of `part` that is also in `whole`.
pub fn coverage(part: &BTreeSet<String>, whole: &BTreeSet<String>) -> f32 {
    part.intersection(whole).count() as f32 / part.len().max(1) as f32
}

/// The share of all their terms that two sets have in common.
pub fn overlap(left: &BTreeSet<String>, right: &BTreeSet<String>) -> f32 {
    let shared = left.intersection(right).count();
    shared as f32 / (left.len() + right.len() - shared).max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflections_share_a_term_and_placeholders_have_none() {
        assert_eq!(terms("Please book the rooms for <name>"), terms("booking a room"));
    }

    #[test]
    fn a_chinese_word_is_found_inside_a_phrase() {
        assert_eq!(coverage(&terms("公众号"), &terms("帮我写一篇微信公众号文章")), 1.0);
    }
}
