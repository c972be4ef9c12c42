//! Keeps the profile in a marked block of a file that an agent reads, such as `CLAUDE.md`. The rest of it is the user's.

use std::path::Path;

use super::sync::Action;
use crate::domain::error::{Context, Error, Result};
use crate::domain::text::own_words::injected_profile;
use crate::engine::disk::replace_file;

const BEGIN: &str = "<!-- skillmill-profile:begin -->";
const END: &str = "<!-- skillmill-profile:end -->";

/// With no `profile`, takes the block out, and the file too if that was all of it.
pub fn write(path: &Path, profile: Option<&str>, dry_run: bool) -> Result<Action> {
    let doing = format!("updating {}", path.display());
    let old = if path.exists() { std::fs::read_to_string(path).context(&doing)? } else { String::new() };
    let (before, after) = match old.split_once(BEGIN).map(|(before, rest)| (before, rest.split_once(END))) {
        None if !old.contains(END) => (old.as_str(), ""),
        Some((before, Some((_, after)))) => {
            (before, after.strip_prefix("\r\n").or(after.strip_prefix('\n')).unwrap_or(after))
        }
        _ => {
            return Err(Error::invalid(format!(
                "the markers of the profile in {} are not a matched pair",
                path.display()
            )));
        }
    };
    let gap = if before.is_empty() || before.ends_with('\n') { "" } else { "\n" };
    let block =
        profile.map(|profile| format!("{gap}{BEGIN}\n{}{END}\n", injected_profile(&profile.replace("<!--", "< !--"))));
    let new = [before, &block.unwrap_or_default(), after].concat();
    match () {
        () if new == old => return Ok(Action::Unchanged),
        () if dry_run => {}
        () if new.is_empty() && !path.is_symlink() => std::fs::remove_file(path).context(&doing)?,
        () => replace_file(path, new.as_bytes(), false)?,
    }
    Ok(if profile.is_none() {
        Action::Removed
    } else if old.contains(BEGIN) {
        Action::Updated
    } else {
        Action::Installed
    })
}
