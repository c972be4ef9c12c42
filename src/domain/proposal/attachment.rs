//! Moves a step's reusable command to `scripts/`, or its long query to `references/`.

use itertools::Itertools;

use super::NewRule;
use crate::domain::pattern::pattern;
use crate::domain::skill::RuleKind;
use crate::domain::skill_document::{Files, slug};
use crate::domain::text::{Tongue, head, shell};

/// Code that is longer than this leaves the line, and a single command that is shorter needs no script.
const INLINE_CHARACTERS: usize = 140;
/// A shorter chain is as easy to type as the name of a script.
const CHAIN_CHARACTERS: usize = 60;

/// Rewrites the rule to name its file, and gives that file's path and text.
pub fn attach(rule: &mut NewRule, files: &Files, tongue: Tongue) -> Option<(String, String)> {
    let span = pattern!("`([^`]+)`")
        .find_iter(&rule.text)
        .max_by_key(|span| span.len())
        .filter(|_| rule.kind == RuleKind::Step)?;
    let (range, code) = (span.range(), span.as_str().trim_matches('`').to_owned());
    let is_long = code.chars().count() > INLINE_CHARACTERS;
    let unused = |folder: &str, stem: &str, extension: &str| {
        let suffixes = (1..).map(|count| if count == 1 { String::new() } else { format!("-{count}") });
        suffixes.map(|suffix| format!("{folder}/{stem}{suffix}.{extension}")).find(|path| !files.contains_key(path))
    };
    let (path, text) = if pattern!(r"(?i)^(select|with|insert|update|delete)\s").is_match(&code) {
        let path = unused("references", "query", "sql").filter(|_| is_long)?;
        rule.text.replace_range(range, &format!("`{path}`"));
        (path, format!("{code}\n"))
    } else if is_long || code.contains(" && ") && code.chars().count() > CHAIN_CHARACTERS {
        let words = shell::commands(&code)
            .iter()
            .flat_map(|command| shell::operands(command).take(2).map(str::to_owned).collect_vec())
            .collect_vec();
        let stem = words.iter().filter(|word| word.chars().all(char::is_alphabetic)).unique().take(4).join(" ");
        let path = unused("scripts", &slug(head(&stem, 32)), "sh")?;
        let (text, arguments) = script(&code);
        let call = std::iter::once(path.clone()).chain(arguments).join(" ");
        let inline = tongue.pick(format!("`{code}` (or `{call}`)"), format!("`{code}`（或 `{call}`）"));
        rule.text.replace_range(range, &if is_long { format!("`{call}`") } else { inline });
        (path, text)
    } else {
        return None;
    };
    rule.attachment = Some(path.clone());
    Some((path, text))
}

/// A script that takes each placeholder as an argument, and those placeholders.
fn script(code: &str) -> (String, Vec<String>) {
    let mut arguments: Vec<String> = Vec::new();
    let mut quote = None;
    let piece = pattern!(r#"<[a-z][a-z0-9_-]*>|\\.|["']"#);
    let command = piece.replace_all(code, |found: &regex::Captures| {
        let found = &found[0];
        if !found.starts_with('<') {
            let mark = found.chars().next().filter(|mark| *mark != '\\');
            quote = if quote == mark { None } else { quote.or(mark) };
            return found.to_owned();
        }
        let known = arguments.iter().position(|argument| argument == found);
        let number = 1 + known.unwrap_or_else(|| {
            arguments.push(found.to_owned());
            arguments.len() - 1
        });
        match quote {
            Some('"') => format!("${{{number}}}"),
            Some(_) => format!("'\"${{{number}}}\"'"),
            None => format!("\"${{{number}}}\""),
        }
    });
    let usage = match arguments.len() {
        0 => String::new(),
        count => format!("[ $# -eq {count} ] || {{ echo \"usage: $0 {}\" >&2; exit 2; }}\n", arguments.join(" ")),
    };
    (format!("#!/usr/bin/env bash\nset -eu\n{usage}{command}\n"), arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_become_quoted_arguments() {
        let (text, arguments) = script(r#"git tag v<version> -m "it's <version>" && grep 'a <text>' <path>"#);
        assert_eq!(arguments, ["<version>", "<text>", "<path>"]);
        assert!(text.ends_with("git tag v\"${1}\" -m \"it's ${1}\" && grep 'a '\"${2}\"'' \"${3}\"\n"), "{text}");
    }
}
