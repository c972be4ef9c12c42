//! Lets the user change a text in their editor.

use std::process::Command;

use super::input::read_text;
use crate::domain::error::{Context, Error, Result};

/// Opens `text` in `$VISUAL` or `$EDITOR`, and hands the result to `save`. If that fails, the file is kept.
pub async fn edit<T>(text: &str, most_bytes: u64, save: impl AsyncFnOnce(String) -> Result<T>) -> Result<T> {
    let editor = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| shlex::split(&std::env::var(name).ok()?))
        .find(|words| !words.is_empty());
    let editor = editor
        .ok_or_else(|| Error::usage("no editor is set").with_hint("Set EDITOR, or give the new text with --file."))?;
    let file = tempfile::Builder::new()
        .prefix("SKILL-")
        .suffix(".md")
        .tempfile()
        .context("making a file to edit")?
        .into_temp_path();
    std::fs::write(&file, text).context("making a file to edit")?;
    let status =
        Command::new(&editor[0]).args(&editor[1..]).arg(&file).status().context(format!("starting {}", editor[0]))?;
    let saved = match status.success() {
        true => async { save(read_text(&file, most_bytes)?).await }.await,
        false => Err(Error::invalid("the editor did not finish cleanly")),
    };
    saved.map_err(|error| match file.keep() {
        Ok(path) => {
            let advice = error.hint.as_ref().map(|hint| format!("\n{hint}")).unwrap_or_default();
            error.with_hint(format!("Nothing was saved. Your text is in {}.{advice}", path.display()))
        }
        Err(_) => error,
    })
}
