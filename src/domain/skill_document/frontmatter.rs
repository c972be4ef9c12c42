//! The YAML at the top of a `SKILL.md`.
//!
//! Each top-level key is read alone, so that one that is not quite YAML can be mended without touching the others.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::de::DeserializeOwned;
use serde_yaml::{Mapping, Value};

use crate::domain::error::{Error, Result};
use crate::domain::yaml::{self, has_aliases, is_yaml};

pub const MAX_FRONTMATTER_BYTES: usize = 32 << 10;

static KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^([\w.][\w. -]*|"(?:[^"\\]|\\.)+"|'[^']+') *:(?:\s|$)"#).expect("the pattern is valid")
});

/// The frontmatter, which is empty if there is none, and the body.
pub fn split(text: &str) -> Result<(&str, &str)> {
    let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
    let is_rule = |line: &str| line.trim_end() == "---";
    let Some((_, rest)) = text.trim_start().split_once('\n').filter(|(first, _)| is_rule(first)) else {
        return Ok(("", text));
    };
    let length: usize = rest.split_inclusive('\n').take_while(|line| !is_rule(line)).map(str::len).sum();
    let (yaml, closing) = rest.split_at(length);
    if closing.is_empty() {
        return Err(Error::invalid("the frontmatter is never closed").with_hint("end it with a line of ---"));
    }
    if length > MAX_FRONTMATTER_BYTES {
        let cause = format!("the frontmatter is larger than {} KB", MAX_FRONTMATTER_BYTES >> 10);
        return Err(Error::too_large(cause).with_hint("move the long text into the body"));
    }
    Ok((yaml, closing.split_once('\n').map_or("", |(_, body)| body)))
}

pub fn parse(yaml: &str) -> Result<Mapping> {
    if has_aliases(yaml) {
        return Err(Error::invalid("the frontmatter uses a YAML alias").with_hint("write the value out in full"));
    }
    let mut entries: Vec<(&str, Vec<&str>)> = Vec::new();
    for (index, line) in yaml.lines().enumerate() {
        match (split_key(line), entries.last_mut()) {
            (Some((key, value)), _) => entries.push((key, vec![value])),
            (None, Some((_, lines))) => lines.push(line),
            (None, None) if line.trim().is_empty() || line.trim_start().starts_with('#') => {}
            (None, None) => {
                let cause = format!("line {} of the frontmatter has no key", index + 1);
                return Err(Error::invalid(cause).with_hint("write each entry as \"key: value\""));
            }
        }
    }
    Ok(entries.into_iter().map(|(key, lines)| (unquoted(key).into(), value(&unquoted(key), &lines))).collect())
}

fn split_key(line: &str) -> Option<(&str, &str)> {
    let found = KEY.captures(line)?;
    Some((found.get(1)?.as_str().trim_end(), &line[found[0].len()..]))
}

fn unquoted(key: &str) -> String {
    let inside = key.strip_prefix(['"', '\'']).map(|rest| &rest[..rest.len() - 1]);
    inside.map_or(key.into(), |inside| yaml::read(key).unwrap_or_else(|_| inside.into()))
}

/// What YAML makes of the lines after a key, or else their text.
fn value(key: &str, lines: &[&str]) -> Value {
    let yaml = lines.iter().map(|line| quoted_if_broken(line)).join("\n");
    let as_text =
        || read::<String>(&lines.join("\n")).unwrap_or_else(|| lines.iter().map(|line| line.trim()).join(" "));
    if matches!(key, "name" | "description") {
        return as_text().into();
    }
    // Read as text where it can be, since version 1.10 is not the number 1.1.
    if let Some(pairs) = read::<BTreeMap<String, String>>(&yaml).filter(|_| key == "metadata") {
        return Value::Mapping(pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect());
    }
    match read(&lines.join("\n")).or_else(|| read(&yaml)) {
        Some(Value::Number(number)) if number.to_string() != as_text() => as_text().into(),
        Some(value) => value,
        None => as_text().into(),
    }
}

/// Mends a nested `key: some: text`.
fn quoted_if_broken(line: &str) -> String {
    match split_key(line.trim_start()) {
        Some((_, value)) if value.starts_with(char::is_alphanumeric) && !is_yaml(line) => {
            format!("{}{}", &line[..line.len() - value.len()], scalar(value.trim_end()))
        }
        _ => line.to_owned(),
    }
}

fn read<T: DeserializeOwned>(value: &str) -> Option<T> {
    yaml::read::<BTreeMap<String, T>>(&format!("key: {value}\n")).ok()?.remove("key")
}

/// Block style throughout, which is all that the standard's own parser reads.
pub fn render(keys: &Mapping) -> String {
    block(&Value::Mapping(keys.clone())).into_iter().map(|line| line + "\n").collect()
}

fn block(value: &Value) -> Vec<String> {
    match value {
        Value::Mapping(entries) => entries.iter().flat_map(|(key, value)| entry(opening_for(key), value)).collect(),
        Value::Sequence(items) => items.iter().flat_map(|item| entry("-".into(), item)).collect(),
        _ => Vec::new(),
    }
}

/// A key that would not be recognised as one is quoted.
fn opening_for(key: &Value) -> String {
    let plain = inline(key) + ":";
    key.as_str().filter(|_| !KEY.is_match(&plain)).map_or(plain, |text| quoted(text) + ":")
}

fn entry(opening: String, value: &Value) -> Vec<String> {
    let nested = block(value);
    if nested.is_empty() {
        return vec![format!("{opening} {}", inline(value))];
    }
    [opening].into_iter().chain(nested.into_iter().map(|line| format!("  {line}"))).collect()
}

fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Tagged(tagged) => inline(&tagged.value),
        other => serde_json::to_string(other).unwrap_or_else(|_| "null".into()),
    }
}

/// Text that every YAML parser reads alike. It never holds `---`, where the standard's parser cuts the file.
fn scalar(text: &str) -> String {
    let keywords = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let is_plain = text.starts_with(char::is_alphabetic)
        && !text.ends_with(|last: char| last == ':' || last.is_whitespace())
        && !text.contains(is_unprintable)
        && ![": ", " #", "---"].iter().any(|mark| text.contains(mark))
        && !keywords.contains(&text.to_lowercase().as_str());
    if is_plain { text.to_owned() } else { quoted(text) }
}

fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => "\\n".into(),
        _ if is_unprintable(character) => format!("\\u{:04X}", u32::from(character)),
        _ => character.into(),
    });
    format!("\"{}\"", escaped.collect::<String>().replace("---", r"--\x2D"))
}
