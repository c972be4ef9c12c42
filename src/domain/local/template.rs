//! Gives the most usual form of a command, with placeholders for what varied.

use itertools::Itertools;

use crate::domain::pattern::pattern;
use crate::domain::text::shell;

/// A word that most runs do not share becomes a placeholder.
pub fn template(commands: &[&str]) -> String {
    let shapes = commands.iter().map(|command| shell::shape(command)).counts();
    let runs: Vec<Vec<&str>> = commands.iter().map(|command| shell::tokens(command).collect()).collect();
    let counts = runs.iter().flat_map(|run| run.iter().unique()).counts();
    let is_usual = |token: &&str| counts[token] > 1 && counts[token] * 2 > runs.len();
    let usualness = |(command, run): &(&&str, &Vec<&str>)| {
        let words = run
            .iter()
            .map(|token| if is_usual(token) { counts[token] as isize } else { -isize::from(!token.starts_with('-')) })
            .sum::<isize>();
        (shapes[&shell::shape(command)], words)
    };
    // Of two forms that are as usual, the later is the one that the user arrived at.
    let usual = commands.iter().zip(&runs).max_by_key(usualness).map_or(&[][..], |(_, run)| run);
    let mut values: Vec<(String, &str)> = Vec::new();
    let mut named = |before: &str, value| {
        let blank = (placeholder(before, value), value);
        values.extend((!values.contains(&blank)).then(|| blank.clone()));
        // Two values of one kind get two placeholders.
        match values.iter().filter(|known| known.0 == blank.0).position(|known| known.1 == value) {
            Some(earlier @ 1..) => blank.0.replace('>', &format!("-{}>", earlier + 1)),
            _ => blank.0,
        }
    };
    let mut words: Vec<String> = Vec::new();
    for &token in usual {
        let before = words[words.len().saturating_sub(2)..].join(" ");
        words.push(match token.split_once('=').filter(|_| !token.starts_with(['"', '\''])) {
            _ if is_usual(&token) => token.to_owned(),
            Some((name, value)) => format!("{name}={}", named(name, value)),
            None if token.starts_with('-') || matches!(token, "|" | ">" | ">>" | "2>&1") => token.to_owned(),
            None => named(&before, token),
        });
    }
    // A list of values, such as the files to add, is as long as the occasion needs.
    words.into_iter().dedup_by(|first, next| first.starts_with('<') && pattern!(r"^<.*-\d+>$").is_match(next)).join(" ")
}

/// Named after the words before it where they say what it is, and else after its looks.
fn placeholder(before: &str, value: &str) -> String {
    let option = pattern!(
        r"(?:^| )--([a-z]+-)*(title|body|branch|name|message|tag|label|limit|filter|version|since|namespace|app|env|region|profile|author)$"
    );
    let name = match option.captures(before) {
        Some(option) => option[2].to_owned(),
        None if pattern!(r"(checkout -b|switch -c| origin)$").is_match(before) => "branch".into(),
        None if pattern!(r"(kubectl|helm|oc) -n$").is_match(before) => "namespace".into(),
        None if value.starts_with(['"', '\'']) && pattern!(r" -a?m$").is_match(before) => "message".into(),
        None if value.starts_with(['"', '\'']) => "text".into(),
        None if value.contains("://") => "url".into(),
        None if value.parse::<f64>().is_ok() => "number".into(),
        None => match pattern!(r"\.([a-z]{1,5})$").captures(value) {
            Some(extension) => format!("{}-file", &extension[1]),
            None if value.contains('/') => "path".into(),
            None if pattern!(r"^[A-Za-z][\w<>-]*$").is_match(value) => "name".into(),
            None => "value".into(),
        },
    };
    if value.starts_with(['"', '\'']) { format!("\"<{name}>\"") } else { format!("<{name}>") }
}
