//! The command line. Each command parses, calls the engine and prints.

mod access;
mod atoms;
mod doctor;
mod editor;
mod input;
mod learn;
mod output;
mod progress;
mod recall;
mod serve;
mod settings;
mod skills;
mod sql;
mod trajectories;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, Parser, Subcommand};

use self::output::Output;
use self::progress::Display;
use crate::domain::error::{Context as _, ErrorKind, Result};
use crate::domain::ids::UserId;
use crate::engine::Engine;

/// Turns your AI conversations into tested, versioned skills.
#[derive(Parser)]
#[command(version, after_help = "Start with: skillmill learn PATH")]
struct Cli {
    #[command(flatten)]
    options: Options,
    #[command(subcommand)]
    command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
struct Options {
    /// Where data and config.yaml are kept [default: ~/.skillmill]
    #[arg(long, global = true, env = "SKILLMILL_HOME", value_name = "DIR")]
    home: Option<PathBuf>,
    /// Whose conversations and skills these are
    #[arg(long, global = true, env = "SKILLMILL_USER", default_value = "me", value_name = "ID")]
    user: String,
    /// Print one JSON value
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Learn skills from files or folders of conversations
    Learn(learn::Learn),
    /// Store and queue conversations, to be learned by the next `learn`
    Ingest(learn::Ingest),
    /// List, show or forget stored conversations
    Trajectories {
        #[command(subcommand)]
        command: Option<trajectories::Command>,
    },
    /// List or search the tasks found in conversations
    Atoms {
        #[command(subcommand)]
        command: Option<atoms::Command>,
    },
    /// Look at skills and manage them
    Skills {
        #[command(subcommand)]
        command: Option<skills::Command>,
    },
    /// Find the skills that fit a request
    Recall(recall::Recall),
    /// Serve the HTTP API, with workers in the same process
    Serve(serve::Serve),
    /// List or add users
    #[command(subcommand)]
    Users(access::Users),
    /// Make, list or revoke the tokens of the API
    #[command(subcommand)]
    Tokens(access::Tokens),
    /// Change the secret that encrypts users' model keys
    #[command(subcommand)]
    Secret(access::Secret),
    /// Run a read-only query on your data
    Sql(sql::Sql),
    /// Check the database, the models, the jobs and the repositories
    Doctor,
}

/// What every command works with.
struct Context {
    engine: Arc<Engine>,
    user: UserId,
    output: Output,
}

pub fn main() -> ExitCode {
    let Cli { options, command } = Cli::parse();
    let output = Output { json: options.json, display: Arc::new(Display::default()) };
    let result = tokio::runtime::Runtime::new().context("starting the runtime").and_then(|runtime| {
        let result = runtime.block_on(run(&options, command, output.clone()));
        // Work that was interrupted is safe to leave where it is.
        runtime.shutdown_timeout(std::time::Duration::from_secs(1));
        result
    });
    match result {
        Ok(code) => code,
        Err(error) => {
            output.error(&error);
            ExitCode::from(if error.kind == ErrorKind::Usage { 2 } else { 1 })
        }
    }
}

async fn run(options: &Options, command: Command, output: Output) -> Result<ExitCode> {
    let context = match open(options, output.clone()).await {
        Err(error) if matches!(command, Command::Doctor) => return doctor::cannot_start(&output, error),
        opened => opened?,
    };
    match command {
        Command::Learn(learn) => return learn.run(&context).await,
        Command::Ingest(ingest) => return ingest.run(&context).await,
        Command::Doctor => return doctor::run(&context).await,
        Command::Trajectories { command } => command.unwrap_or(trajectories::Command::List).run(&context).await?,
        Command::Atoms { command } => command.unwrap_or(atoms::Command::List).run(&context).await?,
        Command::Skills { command } => {
            command.unwrap_or(skills::Command::List(Default::default())).run(&context).await?
        }
        Command::Recall(recall) => recall.run(&context).await?,
        Command::Serve(serve) => serve.run(&context).await?,
        Command::Users(users) => users.run(&context).await?,
        Command::Tokens(tokens) => tokens.run(&context).await?,
        Command::Secret(secret) => secret.run(&context).await?,
        Command::Sql(sql) => sql.run(&context).await?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn open(options: &Options, output: Output) -> Result<Context> {
    let home = settings::home(options.home.as_deref())?;
    let engine = Engine::open(&settings::load(&home)?, home, settings::cache()?, output.display.clone()).await?;
    Ok(Context { user: engine.db.user(&options.user).await?, engine: Arc::new(engine), output })
}
