//! Turns the commands and tool calls that recur into steps, with placeholders for what varied.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::ordering::{Recurring, Sighting, Step, in_usual_order};
use super::remarks::by_typicality;
use crate::domain::atom::{LessonKind, Subject};
use crate::domain::pattern::pattern;
use crate::domain::text::{Tongue, shell};

pub fn tool_steps<'a>(sightings: &[Sighting<'a>], needed: usize, tongue: Tongue) -> Vec<Step<'a>> {
    let of_kind = |kind| sightings.iter().copied().filter(|sighting| sighting.lesson.kind == kind).collect_vec();
    let commands =
        recurring(&of_kind(LessonKind::Command), needed).into_iter().map(|seen| Step { text: template(&seen), seen });
    let run = |Step { text, seen }| Step {
        text: with_purpose(&seen, tongue, tongue.pick(format!("run `{text}`"), format!("运行 `{text}`"))),
        seen,
    };
    let calls =
        recurring(&of_kind(LessonKind::ToolCall), needed).into_iter().filter_map(|seen| call_step(seen, tongue));
    chained(in_usual_order(commands.collect())).into_iter().map(run).chain(calls).collect()
}

/// Groups sightings by the most exact of their keys that enough conversations share.
fn recurring<'a>(sightings: &[Sighting<'a>], needed: usize) -> Vec<Recurring<'a>> {
    let mut runs = HashMap::new();
    let mut left: Vec<(Sighting, [String; 2])> = Vec::new();
    for &sighting in sightings {
        let [exact, loose] = keys(&sighting);
        // A check that comes before a change and after it is two steps.
        let run = runs.entry((sighting.atom.id, exact.clone())).and_modify(|run| *run += 1).or_insert(1);
        left.push((sighting, [format!("{exact} #{run}"), loose]));
    }
    let mut found: Vec<Recurring> = Vec::new();
    for level in 0..2 {
        let mut groups: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for (sighting, keys) in std::mem::take(&mut left) {
            groups.entry(keys[level].clone()).or_default().push((sighting, keys));
        }
        for (key, group) in groups {
            let seen = Recurring::new(group.iter().map(|(sighting, _)| *sighting));
            let is_variant = level == 1 && found.iter().any(|step| keys(&step.0[0])[1] == key);
            let first_run = found.last().filter(|_| level == 0 && !key.ends_with("#1"));
            let is_retry = first_run.is_some_and(|first| seen.0.len() * 3 < first.0.len() * 2);
            if seen.conversations() >= needed && !is_variant && !is_retry {
                found.push(seen);
            } else {
                left.extend(group);
            }
        }
    }
    found
}

fn keys(sighting: &Sighting) -> [String; 2] {
    let text = &sighting.lesson.text;
    match &sighting.lesson.subject {
        None => [
            shell::shape(text),
            shell::shape(text).split(' ').take_while(|word| !word.starts_with('-')).take(2).join(" "),
        ],
        Some(Subject::File(path)) => [format!("{text} {}", file_name(path)), format!("{text} {}", extension(path))],
        Some(Subject::Query(query)) => {
            let first_column = format!("{text} {}", query.split([',', '(']).next().unwrap_or(""));
            [first_column.clone(), first_column]
        }
        Some(Subject::Arguments(_)) => [text.clone(), text.clone()],
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn extension(path: &str) -> &str {
    file_name(path).rfind('.').map_or("", |dot| &file_name(path)[dot..])
}

/// The most usual form of a command. A word that most runs do not share becomes a placeholder.
fn template(seen: &Recurring) -> String {
    let runs: Vec<Vec<&str>> = seen.0.iter().map(|sighting| shell::tokens(&sighting.lesson.text).collect()).collect();
    let counts = runs.iter().flat_map(|run| run.iter().unique()).counts();
    let is_usual = |token: &&str| counts[token] > 1 && counts[token] * 2 >= runs.len();
    let usualness = |run: &&Vec<&str>| {
        run.iter().map(|token| if is_usual(token) { counts[token] as isize } else { -1 }).sum::<isize>()
    };
    let usual = runs.iter().max_by_key(usualness).map_or(&[][..], Vec::as_slice);
    let mut values: Vec<(String, &str)> = Vec::new();
    let mut named = |value| {
        let blank = (placeholder(value), value);
        values.extend((!values.contains(&blank)).then(|| blank.clone()));
        // Two values of one kind get two placeholders.
        match values.iter().filter(|known| known.0 == blank.0).position(|known| known.1 == value) {
            Some(earlier @ 1..) => blank.0.replace('>', &format!("-{}>", earlier + 1)),
            _ => blank.0,
        }
    };
    let mut words = Vec::new();
    for &token in usual {
        words.push(match token.split_once('=').filter(|_| !token.starts_with(['"', '\''])) {
            _ if is_usual(&token) => token.to_owned(),
            Some((name, value)) => format!("{name}={}", named(value)),
            None if token.starts_with('-') || matches!(token, "|" | ">" | ">>" | "2>&1") => token.to_owned(),
            None => named(token),
        });
    }
    words.join(" ")
}

fn placeholder(value: &str) -> String {
    match value {
        _ if value.starts_with(['"', '\'']) => "\"<text>\"".into(),
        _ if value.contains("://") => "<url>".into(),
        _ if value.parse::<f64>().is_ok() => "<number>".into(),
        _ if pattern!(r"^\.[a-z]{1,5}$").is_match(extension(value)) => format!("<{}-file>", &extension(value)[1..]),
        _ if value.contains('/') => "<path>".into(),
        _ => "<value>".into(),
    }
}

/// Joins the commands that were mostly run in one chain.
fn chained(steps: Vec<Step<'_>>) -> Vec<Step<'_>> {
    let mut joined: Vec<Step> = Vec::new();
    for step in steps {
        let follows = |last: &&mut Step| {
            let together = last
                .seen
                .beside(&step.seen)
                .into_iter()
                .filter(|(own, next)| own.lesson.position == next.lesson.position);
            together.count() * 2 > last.seen.0.len().max(step.seen.0.len())
        };
        match joined.last_mut().filter(follows) {
            Some(last) => last.text = format!("{} && {}", last.text, step.text),
            None => joined.push(step),
        }
    }
    joined
}

fn call_step(seen: Recurring<'_>, tongue: Tongue) -> Option<Step<'_>> {
    let tool = &seen.0[0].lesson.text;
    let subjects = || seen.0.iter().filter_map(|sighting| sighting.lesson.subject.as_ref());
    let values = subjects().flat_map(|subject| match subject {
        Subject::File(value) | Subject::Query(value) => std::slice::from_ref(value),
        Subject::Arguments(names) => names,
    });
    let values: Vec<&str> = values.map(String::as_str).collect();
    let action = match subjects().next()? {
        Subject::File(_) => {
            let path = common_path(&values);
            match tool.to_lowercase() {
                name if name.contains("read") || name.contains("view") => {
                    tongue.pick(format!("read `{path}`"), format!("阅读 `{path}`"))
                }
                name if name.contains("edit") || name.contains("replace") => {
                    tongue.pick(format!("edit `{path}`"), format!("修改 `{path}`"))
                }
                name if name.contains("write") || name.contains("create") => {
                    tongue.pick(format!("write `{path}`"), format!("写入 `{path}`"))
                }
                _ => tongue.pick(format!("call `{tool}` on `{path}`"), format!("对 `{path}` 调用 `{tool}`")),
            }
        }
        Subject::Query(_) => {
            let query = by_typicality(&values).first()?.text;
            tongue.pick(format!("call `{tool}` with `{query}`"), format!("用 `{tool}` 执行 `{query}`"))
        }
        Subject::Arguments(_) => {
            let counts = values.iter().counts();
            let usual = values
                .iter()
                .unique()
                .filter(|name| counts[name] * 3 >= seen.0.len())
                .map(|name| format!("`{name}`"))
                .collect_vec();
            match usual.is_empty() {
                true => tongue.pick(format!("call `{tool}`"), format!("调用 `{tool}`")),
                false => tongue.pick(
                    format!("call `{tool}` with {}", usual.join(", ")),
                    format!("调用 `{tool}`，参数 {}", usual.join("、")),
                ),
            }
        }
    };
    Some(Step { text: with_purpose(&seen, tongue, action), seen })
}

/// The end that all paths share, with a placeholder for the file if they differ in that.
fn common_path(paths: &[&str]) -> String {
    let parts: Vec<Vec<&str>> = paths.iter().map(|path| path.rsplit(['/', '\\']).collect()).collect();
    let is_shared = |depth: usize| parts.iter().all(|path| path.get(depth) == parts[0].get(depth));
    let file = if is_shared(0) && !parts[0][0].contains('<') {
        parts[0][0].to_owned()
    } else {
        format!("<file>{}", extension(paths[0]))
    };
    // The root of an absolute path says where one person keeps the project.
    let depth = if paths[0].starts_with(['/', '~']) { parts[0].len().saturating_sub(3).min(2) } else { parts[0].len() };
    let folders = (1..depth).take_while(|&depth| is_shared(depth)).map(|depth| parts[0][depth]).collect_vec();
    folders.into_iter().rev().chain([file.as_str()]).join("/")
}

/// Leads the action with what the assistant said it was for, if it said so in like words more than once.
fn with_purpose(seen: &Recurring, tongue: Tongue, action: String) -> String {
    let purposes = seen.0.iter().filter_map(|sighting| sighting.lesson.purpose.as_deref()).collect_vec();
    match by_typicality(&purposes).first().filter(|purpose| purpose.shared >= 0.2 && !purpose.text.contains('<')) {
        Some(purpose) => tongue.pick(format!("{}: {action}.", purpose.text), format!("{}：{action}。", purpose.text)),
        None => tongue.pick(format!("{}.", crate::domain::text::capitalised(&action)), format!("{action}。")),
    }
}
