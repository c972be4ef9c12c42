//! `skills`.

use std::path::PathBuf;

use clap::Subcommand;
use itertools::Itertools;
use serde_json::json;

use super::Context;
use super::input::read_text;
use super::output::{table, word};
use crate::domain::error::{Error, Result};
use crate::domain::skill_document::SKILL_FILE;
use crate::domain::text::brief;
use crate::domain::trial::Verdict;
use crate::engine::skills::edit::{self, MAX_SKILL_BYTES};
use crate::engine::skills::library::{self, Listed, Sources};
use crate::engine::skills::projection::Version;
use crate::engine::skills::trials::settle_by_hand;

const QUOTES_SHOWN: usize = 3;

#[derive(Subcommand)]
pub enum Command {
    /// List skills, served ones first
    List,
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
        /// The new text, or - for standard input
        #[arg(long)]
        file: PathBuf,
    },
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

impl Command {
    pub(super) async fn run(self, Context { engine, user, output }: &Context) -> Result<()> {
        let user = *user;
        let changed = |name: &str, change: &str, version: Option<i32>| {
            let subject = version.map_or(name.to_owned(), |version| format!("Version {version} of {name}"));
            output.print(&json!({"name": name, "change": change, "version": version}), |_| {
                format!("{subject} is {change}.")
            })
        };
        match self {
            Self::List => output.print(&library::list(engine, user).await?, |skills| list(skills)),
            Self::Show { name, file, version } => {
                let shown = library::show(engine, user, &name, version).await?;
                let missing = || {
                    Error::not_found(format!("{name} has no file {file}"))
                        .with_hint(format!("It has: {}", shown.files.keys().join(", ")))
                };
                let text = shown.files.get(&file).ok_or_else(missing)?;
                output.print(&shown, |_| text.clone())
            }
            Self::Sources { name } => output.print(&library::sources(engine, user, &name).await?, sources),
            Self::History { name } => {
                output.print(&library::history(engine, user, &name).await?, |versions| history(versions))
            }
            Self::Diff { name, from, to } => {
                output.print(&library::diff(engine, user, &name, from, to).await?, |diff| diff.diff.clone())
            }
            Self::Edit { name, file } => changed(
                &name,
                "served",
                Some(edit::edit(engine, user, &name, &read_text(&file, MAX_SKILL_BYTES as u64)?).await?),
            ),
            Self::Freeze { name } => {
                edit::set_frozen(engine, user, &name, true).await.and_then(|()| changed(&name, "frozen", None))
            }
            Self::Unfreeze { name } => {
                edit::set_frozen(engine, user, &name, false).await.and_then(|()| changed(&name, "unfrozen", None))
            }
            Self::Promote { name } => {
                changed(&name, "promoted", Some(settle_by_hand(engine, user, &name, Verdict::Promoted).await?))
            }
            Self::Reject { name } => {
                changed(&name, "rejected", Some(settle_by_hand(engine, user, &name, Verdict::Rejected).await?))
            }
        }
    }
}

fn list(skills: &[Listed]) -> String {
    if skills.is_empty() {
        return "No skills yet. Start with: skillmill learn PATH".into();
    }
    let row = |skill: &Listed| {
        let counts = [skill.version.into(), skill.conversations, skill.use_count].map(|number| number.to_string());
        let about = [skill.project.clone().unwrap_or_default(), brief(&skill.description, 60)];
        [skill.name.clone(), word(&skill.state)].into_iter().chain(counts).chain(about)
    };
    table(&["NAME", "STATE", "VERSION", "CONVERSATIONS", "USES", "PROJECT", "DESCRIPTION"], skills.iter().map(row))
}

fn sources(sources: &Sources) -> String {
    let rules = sources.rules.iter().map(|rule| {
        let quotes = rule.evidence.iter().take(QUOTES_SHOWN).map(|quote| {
            format!("    {}, message {}: {}\n", quote.conversation_id, quote.message, brief(&quote.quote, 100))
        });
        let more = (rule.evidence.len() > QUOTES_SHOWN)
            .then(|| format!("    and {} more\n", rule.evidence.len() - QUOTES_SHOWN));
        format!("{}: {}\n{}\n", word(&rule.kind), rule.text, quotes.chain(more).join(""))
    });
    let atoms = sources.atoms.iter().map(|atom| {
        let used = if atom.held_out { "not yet" } else { "yes" };
        [
            atom.conversation_id.clone(),
            format!("{}..{}", atom.start, atom.end),
            atom.score.to_string(),
            used.into(),
            brief(&atom.intent, 80),
        ]
    });
    rules.collect::<String>() + &table(&["CONVERSATION", "MESSAGES", "SCORE", "DRAFTED FROM", "INTENT"], atoms)
}

fn history(versions: &[Version]) -> String {
    let row = |version: &Version| {
        let trial =
            version.explanation.clone().unwrap_or(if version.on_trial { "On trial.".into() } else { String::new() });
        let date = version.created_at.format("%Y-%m-%d %H:%M").to_string();
        [
            format!("v{}", version.version),
            version.commit[..10].to_owned(),
            date,
            format!("{}. {trial}", version.message),
        ]
    };
    table(&["VERSION", "COMMIT", "DATE (UTC)", "CHANGE"], versions.iter().rev().map(row))
}
