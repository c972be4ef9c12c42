//! Puts the hook into Claude Code's settings file and takes it out, and keeps everything else in there.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::domain::error::{Context, Error, Result};
use crate::engine::disk::replace_file;

const EVENT: &str = "SessionEnd";

/// Makes `command` our only hook, or with none removes ours. Says whether the file changed.
pub fn set_hook(path: &Path, command: Option<&str>) -> Result<bool> {
    let text = if path.exists() {
        std::fs::read_to_string(path).context(format!("reading {}", path.display()))?
    } else {
        String::new()
    };
    let text = text.trim_start_matches('\u{feff}').trim();
    let unchanged = |cause: String| Error::invalid(format!("{} was left as it is, since {cause}", path.display()));
    let before: Map<String, Value> = serde_json::from_str(if text.is_empty() { "{}" } else { text })
        .map_err(|error| unchanged(format!("line {} is not valid JSON", error.line())))?;
    let mut settings = before.clone();
    edit(&mut settings, command)
        .ok_or_else(|| unchanged("its hooks are not in the form that Claude Code reads".into()))?;
    if settings != before {
        replace_file(
            path,
            (serde_json::to_string_pretty(&settings).expect("JSON serialises") + "\n").as_bytes(),
            false,
        )?;
    }
    Ok(settings != before)
}

fn edit(settings: &mut Map<String, Value>, command: Option<&str>) -> Option<()> {
    let has_ours = |group: &Value| group["hooks"].as_array().is_some_and(|hooks| hooks.iter().any(is_ours));
    let known = settings
        .get("hooks")
        .and_then(|hooks| hooks[EVENT].as_array())
        .into_iter()
        .flatten()
        .filter(|group| has_ours(group));
    let known: Vec<&Value> =
        known.flat_map(|group| group["hooks"].as_array()).flatten().filter(|hook| is_ours(hook)).collect();
    if known.iter().map(|hook| hook["command"].as_str()).eq(command.map(Some)) {
        return Some(());
    }
    let hooks = settings.entry("hooks").or_insert(json!({})).as_object_mut()?;
    let groups = hooks.entry(EVENT).or_insert(json!([])).as_array_mut()?;
    groups.retain_mut(|group| {
        let Some(hooks) = Some(()).filter(|()| has_ours(group)).and_then(|()| group["hooks"].as_array_mut()) else {
            return true;
        };
        hooks.retain(|hook| !is_ours(hook));
        !hooks.is_empty()
    });
    groups.extend(command.map(|command| json!({"hooks": [{"type": "command", "command": command}]})));
    if groups.is_empty() {
        hooks.shift_remove(EVENT);
    }
    if hooks.is_empty() {
        settings.shift_remove("hooks");
    }
    Some(())
}

/// It may have been installed from another place, or for another home.
fn is_ours(hook: &Value) -> bool {
    let words = hook["command"].as_str().and_then(shlex::split).unwrap_or_default();
    let is_program =
        |word: &String| Path::new(word).file_name().is_some_and(|name| name.to_string_lossy().starts_with("skillmill"));
    words.first().is_some_and(is_program) && words.last().is_some_and(|word| word == "hook")
}
