//! Turns the commands and tool calls that recur into steps, with placeholders for what varied.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::ordering::{Recurring, Sighting, Step, in_usual_order};
use super::remarks::by_typicality;
use super::template::template;
use crate::domain::atom::{LessonKind, Subject};
use crate::domain::text::{Tongue, shell};

const LEVELS: usize = 3;

/// `tasks` is how many atoms the sightings are from.
pub fn tool_steps<'a>(sightings: &[Sighting<'a>], tasks: usize, needed: usize, tongue: Tongue) -> Vec<Step<'a>> {
    let of_kind = |kind| sightings.iter().copied().filter(|sighting| sighting.lesson.kind == kind).collect_vec();
    let is_step = |seen: &Recurring| {
        let glances = shell::only_glances(&seen.0[0].lesson.text);
        if glances { seen.0.len() * 4 > tasks * 3 } else { seen.0.len() * 3 > tasks || tasks >= 12 }
    };
    let commands = recurring(&of_kind(LessonKind::Command), tasks, needed).into_iter().filter(is_step).map(|seen| {
        Step { text: template(&seen.0.iter().map(|sighting| sighting.lesson.text.as_str()).collect_vec()), seen }
    });
    let mut earlier = HashSet::new();
    let run = |Step { text, seen }| {
        let action = match earlier.insert(text.clone()) {
            true => tongue.pick(format!("run `{text}`"), format!("运行 `{text}`")),
            false => tongue.pick(format!("run `{text}` again"), format!("再次运行 `{text}`")),
        };
        Step { text: with_purpose(&seen, tongue, action), seen }
    };
    let calls = recurring(&of_kind(LessonKind::ToolCall), tasks, needed);
    let calls = calls.into_iter().filter_map(|seen| call_step(seen, tongue));
    chained(in_usual_order(commands.collect())).into_iter().map(run).chain(calls).collect()
}

/// Groups sightings by the most exact of their keys that enough conversations share.
fn recurring<'a>(sightings: &[Sighting<'a>], tasks: usize, needed: usize) -> Vec<Recurring<'a>> {
    let mut runs = HashMap::new();
    let mut left: Vec<(Sighting, [String; LEVELS])> = Vec::new();
    for &sighting in sightings {
        let mut keys = keys(&sighting);
        // A check that comes before a change and after it is two steps.
        let run = runs.entry((sighting.atom.id, keys[0].clone())).and_modify(|run| *run += 1).or_insert(1);
        keys[0] = format!("{} #{run}", keys[0]);
        left.push((sighting, keys));
    }
    let mut found: Vec<Recurring> = Vec::new();
    for level in 0..LEVELS {
        let mut groups: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for (sighting, keys) in std::mem::take(&mut left) {
            groups.entry(keys[level].clone()).or_default().push((sighting, keys));
        }
        for (key, group) in groups {
            let seen = Recurring::new(group.iter().map(|(sighting, _)| *sighting));
            let is_file = matches!(seen.0[0].lesson.subject, Some(Subject::File(_)));
            let kind = level.max(1);
            let is_kin = |step: &&mut Recurring| keys(&step.0[0])[kind] == keys(&seen.0[0])[kind];
            let first_run = found.last().filter(|_| level == 0 && !key.ends_with("#1"));
            let is_retry = first_run.is_some_and(|first| is_file || seen.0.len() * 3 < first.0.len() * 2);
            // A few tasks change the same file by chance.
            let recurs = seen.conversations() >= needed && !is_retry && (!is_file || seen.0.len() * 2 > tasks);
            let mut kin = found.iter_mut().filter(is_kin).peekable();
            let is_variant = level > 0 && kin.peek().is_some();
            // Two forms of a command that no task has together are one step.
            match kin.find(|step| !is_file && (level > 0 || recurs && step.beside(&seen).is_empty())) {
                Some(step) => {
                    let lacking = seen.0.iter().filter(|new| step.0.iter().all(|known| known.atom.id != new.atom.id));
                    *step = Recurring::new(lacking.chain(&step.0).copied());
                }
                None if recurs && !is_variant => found.push(seen),
                None => left.extend(group),
            }
        }
    }
    found
}

/// From the most exact to the loosest.
fn keys(sighting: &Sighting) -> [String; LEVELS] {
    let text = &sighting.lesson.text;
    match &sighting.lesson.subject {
        None => {
            let action = shell::action(text);
            // A script that is written for each task has another name each time.
            let loose =
                if action.contains('.') { extension(&action).into() } else { action.split(' ').take(2).join(" ") };
            [shell::shape(text), action, loose]
        }
        Some(Subject::File(path)) => {
            let folder = path.rsplit(['/', '\\']).nth(1).unwrap_or("");
            [file_name(path).into(), format!("{folder}/{}", extension(path)), extension(path).into()]
        }
        Some(Subject::Query(query)) => {
            std::array::repeat(format!("{text} {}", query.split([',', '(']).next().unwrap_or("")))
        }
        Some(Subject::Arguments(_)) => std::array::repeat(text.clone()),
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn extension(path: &str) -> &str {
    file_name(path).rfind('.').map_or("", |dot| &file_name(path)[dot..])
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
        match joined.iter_mut().rfind(follows) {
            Some(last) => last.text = format!("{} && {}", last.text, step.text),
            None => joined.push(step),
        }
    }
    joined
}

fn call_step(seen: Recurring<'_>, tongue: Tongue) -> Option<Step<'_>> {
    let tools = seen.0.iter().map(|sighting| &sighting.lesson.text).counts();
    let (tool, _) = tools.into_iter().max_by_key(|&(tool, count)| (count, std::cmp::Reverse(tool)))?;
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
                name if name.contains("edit") || name.contains("replace") || name.contains("patch") => {
                    match path.strip_prefix("<file>").filter(|extension| !extension.is_empty()) {
                        Some(kind) => tongue
                            .pick(format!("edit the `{kind}` files concerned"), format!("修改相关的 `{kind}` 文件")),
                        None => tongue.pick(format!("edit `{path}`"), format!("修改 `{path}`")),
                    }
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
