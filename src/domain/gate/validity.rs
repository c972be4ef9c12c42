//! Whether a skill follows the Agent Skills standard, and would work once it is unpacked somewhere else.

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag};

use super::bundle::{Bundle, is_shipped};
use crate::domain::pattern::pattern;
use crate::domain::skill_document::{SKILL_FILE, is_valid_name};

/// Empty for a skill that is valid and compatible.
pub fn problems(bundle: &Bundle) -> Vec<String> {
    let document = match bundle.document() {
        Ok(document) => document,
        Err(error) => return vec![format!("invalid: {error}")],
    };
    let mut invalid = document.problems();
    if is_valid_name(&document.name) && document.name != bundle.name {
        invalid.push(format!("the name {} is not that of its folder", document.name));
    }
    let incompatible = missing_files(bundle, &document.body).into_iter().chain(unportable_files(bundle));
    let invalid = invalid.into_iter().map(|problem| format!("invalid: {problem}"));
    invalid.chain(incompatible.map(|problem| format!("incompatible: {problem}"))).collect()
}

/// Links in code are examples, and so is a target such as `url` that has no extension.
fn missing_files(bundle: &Bundle, body: &str) -> Vec<String> {
    let shipped: std::collections::HashSet<&str> = bundle.shipped().map(|(path, _)| path.as_str()).collect();
    let targets = Parser::new(body).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            let local = pattern!(r"^(?:\./)?(\w[^:#?@{$]*\.\w{1,5})(?:#.*)?$").captures(&dest_url)?;
            Some(percent_decode_str(&local[1]).decode_utf8_lossy().into_owned())
        }
        _ => None,
    });
    let missing = targets.unique().filter(|target| !shipped.contains(target.as_str()));
    missing.map(|target| format!("{SKILL_FILE} links to {target}, which the package would not hold")).collect()
}

fn unportable_files(bundle: &Bundle) -> Vec<String> {
    let refused_by_windows =
        pattern!(r#"(?i)[<>:"\\|?*\x00-\x1F]|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d)([./]|$)"#);
    let mut problems = bundle
        .links
        .keys()
        .filter(|path| is_shipped(path))
        .map(|path| format!("{path} is a symbolic link"))
        .collect_vec();
    for (path, file) in bundle.shipped() {
        if refused_by_windows.is_match(path) {
            problems.push(format!("Windows cannot hold a file named {path:?}"));
        }
        if file.bytes.starts_with(b"#!") && file.bytes.iter().find(|byte| b"\r\n".contains(byte)) == Some(&b'\r') {
            problems.push(format!("{path} has Windows line endings, so its #! line fails"));
        }
    }
    let twins = bundle.shipped().map(|(path, _)| path).duplicates_by(|path| path.to_lowercase());
    problems.extend(twins.map(|path| format!("{path} differs from another file only in case")));
    problems
}
