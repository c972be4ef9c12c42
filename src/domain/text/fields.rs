//! Names the values in a reply after the fields in which tools took or gave them.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

use super::pattern;

const MOST_FIELDS: usize = 400;

/// Each value with its placeholder, longest first.
#[derive(Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    /// `data` is JSON, which may be cut short. A tool chooses its fields' names, so only words of `said` are used.
    pub fn of<'a>(data: impl Iterator<Item = &'a str>, said: impl Iterator<Item = &'a str>) -> Self {
        let mut data = data.peekable();
        let said: HashSet<String> = if data.peek().is_some() { said.flat_map(words).collect() } else { HashSet::new() };
        let field = pattern!(r#""([A-Za-z][A-Za-z_]{1,23})": ?(?:"([^"\\]{1,40})"|(-?[0-9][0-9.]*))"#);
        let named = data.flat_map(|data| field.captures_iter(data)).take(MOST_FIELDS).filter_map(|found| {
            let name = words(&found[1]).filter(|word| said.contains(word)).join("-");
            let name = if name.is_empty() { "value" } else { &name };
            Some((found.get(2).or(found.get(3))?.as_str().to_owned(), format!("<{name}>")))
        });
        let mut by_value = named.unique().into_group_map().into_iter().collect_vec();
        // Two fields often hold the same number by chance.
        by_value.retain(|(value, names)| names.len() == 1 || value.parse::<f64>().is_err());
        by_value.sort_by_key(|(value, _)| (Reverse(value.len()), value.clone()));
        Self(by_value.into_iter().map(|(value, mut names)| (value, names.swap_remove(0))).collect())
    }

    /// Puts its placeholder for each value that `is_one_off`, where it is no part of a longer word or number.
    pub fn named(&self, text: &str, is_one_off: impl Fn(&str) -> bool) -> String {
        let mut text = text.to_owned();
        for (value, name) in &self.0 {
            let is_whole = |&start: &usize| {
                !pattern!(r"(?:[A-Za-z0-9<]|[0-9][.,:/])$").is_match(&text[..start])
                    && !pattern!(r"^(?:[A-Za-z0-9>]|[.,:/][0-9])").is_match(&text[start + value.len()..])
            };
            let start = text.match_indices(value.as_str()).map(|(start, _)| start).find(is_whole);
            if let Some(start) = start.filter(|_| is_one_off(value)) {
                text.replace_range(start..start + value.len(), name);
            }
        }
        text
    }
}

/// Also those of `shopName` and `shop_name`.
fn words(text: &str) -> impl Iterator<Item = String> {
    pattern!("[A-Z]?[a-z]+|[A-Z]+").find_iter(text).map(|word| word.as_str().to_lowercase())
}
