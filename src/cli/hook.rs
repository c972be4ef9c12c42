//! `hook`.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Command as Process, Stdio};

use clap::{Args, Subcommand};
use serde::Deserialize;
use serde_json::json;

use super::output::Output;
use super::{DEFAULT_USER, Options, settings};
use crate::domain::error::{Context, Error, Result};
use crate::engine::agents::hook_settings::set_hook;
use crate::engine::agents::spool::Spool;

const MOST_EVENT_BYTES: u64 = 16 << 20;
const LOG: &str = "hook.log";

#[derive(Args)]
pub struct Hook {
    /// Without one, it reads the event that Claude Code sends on standard input
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Have Claude Code run the hook at the end of each conversation
    Install(SettingsFile),
    /// Take the hook out again
    Uninstall(SettingsFile),
    /// Store and learn what the hook has noted. The hook starts this by itself
    Deliver,
}

#[derive(Args)]
struct SettingsFile {
    /// Claude Code's settings [default: ~/.claude/settings.json]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Event {
    transcript_path: PathBuf,
}

impl Hook {
    pub(super) async fn run(self, options: &Options, output: Output) -> Result<()> {
        let (SettingsFile { settings: file }, command) = match self.command {
            None => {
                // Whatever goes wrong here is no reason for the agent to fail.
                note(options).unwrap_or_else(|error| output.warn(format_args!("skillmill: {error}")));
                return Ok(());
            }
            Some(Command::Deliver) => return deliver(options, output).await,
            Some(Command::Install(file)) => (file, Some(shell_command(options)?)),
            Some(Command::Uninstall(file)) => (file, None),
        };
        let file = file.map_or_else(|| settings::agent_homes().map(|homes| homes.claude.join("settings.json")), Ok)?;
        let changed = set_hook(&file, command.as_deref())?;
        if command.is_some()
            && ["SERVER", "DATABASE_URL", "MODEL_URL"]
                .iter()
                .any(|name| std::env::var_os(format!("SKILLMILL_{name}")).is_some())
        {
            output.warn("The hook sees only the variables that Claude Code was started with. Settings in config.yaml always reach it.");
        }
        let text = match (command.is_some(), changed) {
            (true, true) => "Added the hook to",
            (true, false) => "The hook is already in",
            (false, true) => "Took the hook out of",
            (false, false) => "The hook is not in",
        };
        output.print(&json!({"settings": file, "command": command, "changed": changed}), |_| {
            format!("{text} {}.", file.display())
        })
    }
}

/// This program for this home and user, whatever the agent's `PATH` and working folder are.
fn invocation(options: &Options) -> Result<Vec<String>> {
    let (program, home) =
        (std::env::current_exe().context("finding this program")?, settings::home(options.home.as_deref())?);
    let user = options.user.iter().map(|user| format!("--user={user}"));
    Ok([program.display().to_string(), format!("--home={}", home.display())]
        .into_iter()
        .chain(user)
        .chain(["hook".into()])
        .collect())
}

fn shell_command(options: &Options) -> Result<String> {
    shlex::try_join(invocation(options)?.iter().map(String::as_str)).context("quoting the command")
}

/// Reads no settings and opens no database, so that it is over in milliseconds.
fn note(options: &Options) -> Result<()> {
    let mut events = serde_json::Deserializer::from_reader(std::io::stdin().lock().take(MOST_EVENT_BYTES)).into_iter();
    let event: Event =
        events.next().and_then(Result::ok).ok_or_else(|| Error::invalid("the hook was given no transcript_path"))?;
    let home = settings::home(options.home.as_deref())?;
    Spool::new(&home, options.user.as_deref().unwrap_or(DEFAULT_USER)).note(&event.transcript_path)?;
    let (words, log) = (invocation(options)?, File::create(home.join(LOG)).context("opening the hook's log")?);
    let mut process = Process::new(&words[0]);
    // In a group of its own, it outlives the agent and its terminal.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut process, 0);
    process.args(&words[1..]).arg("deliver").current_dir(&home).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
    process.spawn().map(drop).context("starting the delivery")
}

async fn deliver(options: &Options, output: Output) -> Result<()> {
    let (settings, spool) = options.spool()?;
    spool.secure(&settings.exclude).await?.iter().for_each(|problem| output.warn(format_args!("warning: {problem}")));
    let side = options.agent_side(output).await?;
    side.deliver_spool(&side.settings.exclude).await?;
    side.stand_in().await;
    Ok(())
}
