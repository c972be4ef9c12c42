//! `skills`.

use std::borrow::Cow;
use std::path::PathBuf;

use clap::{Args, Subcommand};
use itertools::Itertools;
use serde_json::json;

use super::input::read_text;
use super::output::{count, date, table, word};
use super::skills_text::{history, list, sources, undone};
use super::{Context, editor};
use crate::domain::error::{Error, Result};
use crate::domain::page::Window;
use crate::domain::skill_document::{SKILL_FILE, to_bytes};
use crate::domain::text::brief;
use crate::domain::trial::Verdict;
use crate::engine::events::{self, Event};
use crate::engine::skills::acceptances::Accepting;
use crate::engine::skills::edit::{self, MAX_SKILL_BYTES};
use crate::engine::skills::library::{self, SkillFilter};
use crate::engine::skills::snapshots::{self, Snapshot};
use crate::engine::skills::trials::settle_by_hand;
use crate::engine::skills::{Change, import, manage};

#[derive(Subcommand)]
pub enum Command {
    /// List, search, filter and sort skills
    List(SkillFilter),
    /// Print a skill's SKILL.md, or another of its files
    Show {
        name: String,
        /// A path such as scripts/check.sh
        #[arg(default_value = SKILL_FILE)]
        file: String,
        /// Another version than the one that is served
        #[arg(long, value_parser = version)]
        version: Option<i32>,
    },
    /// Show the conversations and quotes behind each learned line
    Sources { name: String },
    /// List a skill's versions
    History { name: String },
    /// Compare two versions. By default, the candidate with main, or main with its parent
    Diff {
        name: String,
        #[arg(value_parser = version)]
        from: Option<i32>,
        #[arg(value_parser = version)]
        to: Option<i32>,
    },
    /// Replace a skill's SKILL.md. Lines that you write or remove stay that way
    Edit {
        name: String,
        /// The new text, or - for standard input. Without it, your editor opens
        #[arg(long)]
        file: Option<PathBuf>,
        /// Refuse the edit unless this is still the version on main
        #[arg(long, value_parser = version)]
        base_version: Option<i32>,
        #[command(flatten)]
        findings: Findings,
    },
    /// Serve an earlier version again, as a new one
    Rollback {
        #[arg(required_unless_present = "all")]
        name: Option<String>,
        /// A number, a tag such as v2, or a commit id
        #[arg(required_unless_present = "all")]
        version: Option<String>,
        /// Roll back every skill that is not frozen
        #[arg(long, requires = "to", conflicts_with = "name")]
        all: bool,
        /// A snapshot such as s3, a time in RFC 3339, or a date, which means its end
        #[arg(long, requires = "all", conflicts_with = "name", value_name = "WHEN")]
        to: Option<String>,
    },
    /// List the snapshots that the nights took of the library
    Snapshots,
    /// Import skills from folders, .skill files or an xskill home. A newer version keeps what was learned
    Import {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        findings: Findings,
    },
    /// Fold one skill into another
    Merge {
        name: String,
        /// The skill that stays
        into: String,
    },
    /// Delete a skill. It can be restored for 30 days, and is not learned again
    Delete { name: String },
    /// Undo a deletion
    Restore { name: String },
    /// List the changes to one skill or to all, newest first
    Events { name: Option<String> },
    /// Stop all automatic change to a skill
    Freeze { name: String },
    /// Let a frozen skill learn again
    Unfreeze { name: String },
    /// Serve the candidate that is on trial
    Promote { name: String },
    /// Turn down the candidate that is on trial
    Reject { name: String },
}

fn version(text: &str) -> Result<i32, &'static str> {
    text.trim_start_matches('v').parse().map_err(|_| "a version is a number such as 2, or a tag such as v2")
}

#[derive(Args)]
pub struct Findings {
    /// Accept the high finding with this id, for as long as its line stays the same. May be given several times
    #[arg(long, value_name = "ID", requires = "reason")]
    accept: Vec<String>,
    /// Why the findings are harmless
    #[arg(long, value_name = "TEXT", requires = "accept")]
    reason: Option<String>,
}

impl Findings {
    pub(super) fn accepting(self) -> Accepting {
        Accepting { ids: self.accept, reason: self.reason.unwrap_or_default() }
    }
}

impl Command {
    pub(super) async fn run(self, Context { engine, user, output }: &Context) -> Result<()> {
        let user = *user;
        let changed = |done: &str, change: Change| {
            let serving =
                (change.version > 0 && !change.deleted).then(|| format!(" Version {} is served.", change.version));
            output.print(&change, |change| format!("{done} {}.{}", change.name, serving.unwrap_or_default()))
        };
        let all = Window::default();
        match self {
            Self::List(filter) => {
                output.print(&library::list(engine, user, &filter, &all).await?.items, |skills| list(skills))
            }
            Self::Show { name, file, version } => {
                let shown = library::show(engine, user, &name, version).await?;
                let missing = || {
                    Error::not_found(format!("{name} has no file {file}"))
                        .with_hint(format!("It has: {}", shown.files.keys().join(", ")))
                };
                let text = shown.files.get(&file).ok_or_else(missing)?;
                match to_bytes(text) {
                    Cow::Owned(bytes) if !output.json => output.write(&bytes),
                    _ => output.print(&shown, |_| text.clone()),
                }
            }
            Self::Sources { name } => {
                let rules = library::sources(engine, user, &name).await?.rules;
                let atoms = library::source_atoms(engine, user, &name, &all).await?.items;
                output.print(&json!({"rules": rules, "atoms": atoms}), |_| sources(&rules, &atoms))
            }
            Self::Events { name } => {
                output.print(&events::list(engine, user, name.as_deref(), None, &all).await?.items, |events| {
                    let row = |event: &Event| {
                        [
                            date(event.created_at),
                            event.skill.clone(),
                            word(&event.event_type),
                            event.description.clone(),
                        ]
                    };
                    table(&["DATE (UTC)", "SKILL", "EVENT", "DESCRIPTION"], events.iter().map(row))
                })
            }
            Self::History { name } => {
                output.print(&library::history(engine, user, &name).await?, |versions| history(versions))
            }
            Self::Diff { name, from, to } => {
                output.print(&library::diff(engine, user, &name, from, to).await?, |diff| diff.diff.clone())
            }
            Self::Edit { name, file: Some(file), base_version, findings } => {
                let text = read_text(&file, MAX_SKILL_BYTES as u64)?;
                changed("Saved", edit::edit(engine, user, &name, &text, base_version, &findings.accepting()).await?)
            }
            Self::Edit { name, file: None, base_version, findings } => {
                let shown = library::show(engine, user, &name, None).await?;
                let save = async |text: String| {
                    edit::edit(engine, user, &name, &text, base_version.or(Some(shown.version)), &findings.accepting())
                        .await
                };
                changed("Saved", editor::edit(&shown.files[SKILL_FILE], MAX_SKILL_BYTES as u64, save).await?)
            }
            Self::Rollback { name: Some(name), version: Some(version), .. } => {
                changed("Rolled back", edit::roll_back(engine, user, &name, &version).await?)
            }
            Self::Rollback { to, .. } => {
                output.print(&snapshots::roll_back_all(engine, user, &to.unwrap_or_default()).await?, undone)
            }
            Self::Snapshots => output.print(&snapshots::list(engine, user, &all).await?.items, |snapshots| {
                let row =
                    |snapshot: &Snapshot| [snapshot.name.clone(), date(snapshot.taken_at), snapshot.skills.to_string()];
                table(&["SNAPSHOT", "DATE (UTC)", "SKILLS"], snapshots.iter().map(row))
            }),
            Self::Import { paths, findings } => {
                let imported = import::import(engine, user, &paths, &findings.accepting()).await?;
                imported.problems.iter().for_each(|problem| output.warn(format_args!("error: {problem}")));
                let row = |skill: &import::ImportedSkill| {
                    let note = (!skill.overridden.is_empty())
                        .then(|| format!("your changes to {} stay in the version before", skill.overridden.join(", ")));
                    let hidden = (!skill.left_out.is_empty())
                        .then(|| format!("hidden files left out: {}", brief(&skill.left_out.join(", "), 200)));
                    let notes = note.into_iter().chain(hidden).join("; ");
                    [skill.name.clone(), skill.version.to_string(), word(&skill.result), notes]
                };
                output.print(&imported, |imported| {
                    table(&["SKILL", "VERSION", "RESULT", "NOTE"], imported.skills.iter().map(row))
                })?;
                let failed =
                    || Error::invalid(format!("{} could not be imported", count(imported.problems.len(), "path")));
                imported.problems.is_empty().ok_or_else(failed)
            }
            Self::Merge { name, into } => changed("Merged it into", manage::merge(engine, user, &name, &into).await?),
            Self::Delete { name } => changed("Deleted", manage::delete(engine, user, &name).await?),
            Self::Restore { name } => changed("Restored", manage::restore(engine, user, &name).await?),
            Self::Freeze { name } => changed("Froze", manage::set_frozen(engine, user, &name, true).await?),
            Self::Unfreeze { name } => changed("Unfroze", manage::set_frozen(engine, user, &name, false).await?),
            Self::Promote { name } => {
                changed("Promoted the candidate of", settle_by_hand(engine, user, &name, Verdict::Promoted).await?)
            }
            Self::Reject { name } => {
                changed("Rejected the candidate of", settle_by_hand(engine, user, &name, Verdict::Rejected).await?)
            }
        }
    }
}
