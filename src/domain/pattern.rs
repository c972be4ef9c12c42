//! Regular expressions, in code and as the seed files write them.
//!
//! A pattern in a seed file may run over several lines, which are joined without their indentation. `{{name}}` stands for an entry
//! of the file's `terms`. `\b` and `\w` are ASCII, since Chinese puts no space before a key or a command.

use std::ops::Deref;

use regex::Regex;
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// A regular expression in code, compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("the pattern is valid"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Self, regex::Error> {
        Regex::new(&joined(&text).replace(r"\b", r"(?-u:\b)").replace(r"\w", "[0-9A-Za-z_]")).map(Self)
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        &self.0
    }
}

/// Reads a seed file that is compiled in, and so known to be sound.
pub fn load_seed<T: DeserializeOwned>(seed: &str) -> T {
    #[derive(Deserialize)]
    struct Terms {
        terms: serde_yaml::Mapping,
    }
    let Terms { terms } = serde_yaml::from_str(seed).expect("the seed has terms");
    let terms: Vec<_> = terms.iter().filter_map(|(name, term)| name.as_str().zip(term.as_str())).collect();
    // Last first, so that a term can use those above it.
    let expanded = terms.iter().rev().fold(seed.to_owned(), |text, (name, term)| {
        text.replace(&["{{", name, "}}"].concat(), &format!("(?:{})", joined(term)))
    });
    serde_yaml::from_str(&expanded).expect("the seed's patterns are valid")
}

fn joined(text: &str) -> String {
    text.lines().map(str::trim).collect()
}
