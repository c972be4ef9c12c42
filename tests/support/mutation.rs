//! Damages a sample at random, in the ways that are likeliest to trip a parser.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::dice::{Dice, number_from};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "{", "}", "[", "]", "\"", "'", "\\", ",", ":", ": ", "\n", "\r\n", "\r", " ", "\t", "\0", "\\u0000", "\\ud800", "\u{FEFF}",
    "长", "İ", "😀", "\u{2028}", "\u{85}", "\u{3000}", "\u{E200}", "---", "\n---\n", "&a ", "*a", "!x ", "? ", "|", ">", "<", "#",
    "- ", "1. ", "`", "```", "\n## User\n", "\n## Steps\n", "<system-reminder>", "</user_query>", "../", "*", "/", "-",
    "\n<!-- skill-evolution-manager:end -->\n", "my password is ",
];
#[rustfmt::skip]
const VALUES: &[&str] = &[
    "null", "true", "0", "-1", "1e308", "18446744073709551616", "4294967295", "\"\"", "\"1\"", "\"2\"", "\"user\"", "\"长\"",
    "[]", "{}", "[[]]", "[null]", "[{}]",
];

/// Gives `check` damaged copies of `sample`, and names the one that makes it panic.
///
/// `FUZZ_FACTOR` multiplies the rounds, and `FUZZ_SEED` chooses others.
pub fn fuzz(sample: &[u8], rounds: u64, check: impl Fn(&[u8])) {
    let mut dice = Dice(number_from("FUZZ_SEED", 1) << 32 | sample.len() as u64);
    let value = regex::bytes::Regex::new(r#": ?("(?:[^"\\]|\\.)*"|[0-9a-z.]+|\[[^\[\]]*\]|\{[^{}]*\})"#).unwrap();
    for _ in 0..rounds * number_from("FUZZ_FACTOR", 1) {
        let mut bytes = sample.to_vec();
        (0..=dice.below(4)).for_each(|_| mutate(&mut bytes, &value, &mut dice));
        let outcome = catch_unwind(AssertUnwindSafe(|| check(&bytes)));
        assert!(outcome.is_ok(), "with the input {:?}", String::from_utf8_lossy(&bytes));
    }
}

pub fn fuzz_text(sample: &str, rounds: u64, check: impl Fn(&str)) {
    fuzz(sample.as_bytes(), rounds, |bytes| check(&String::from_utf8_lossy(bytes)));
}

fn mutate(bytes: &mut Vec<u8>, value: &regex::bytes::Regex, dice: &mut Dice) {
    let (start, elsewhere) = (dice.below(bytes.len() + 1), dice.below(bytes.len() + 1));
    let stretch = start..bytes.len().min(start + dice.below(40));
    let next_value = value.captures_at(bytes, start).and_then(|found| Some(found.get(1)?.range()));
    let (place, new): (_, Vec<u8>) = match (dice.below(12), next_value) {
        // Most damage to JSON ends at its syntax. Another value gets past that.
        (0..4, Some(place)) => (place, dice.pick(VALUES).unwrap().as_bytes().into()),
        (0..8, _) => (start..start, dice.pick(PIECES).unwrap().as_bytes().into()),
        (8, _) => (stretch, Vec::new()),
        (9, _) => (elsewhere..elsewhere, bytes[stretch].into()),
        (10, _) => (start..bytes.len().min(start + 1), vec![dice.below(256) as u8]),
        _ => (start..bytes.len(), Vec::new()),
    };
    bytes.splice(place, new);
}
