//! The command line. Each command parses, calls the engine and prints.

mod access;
mod agent_side;
mod atoms;
mod care;
mod completions;
mod doctor;
mod editor;
mod evolve;
mod gate;
mod hook;
mod input;
mod jobs;
mod learn;
mod learn_report;
mod mcp;
mod nightly;
mod output;
mod progress;
mod recall;
mod serve;
mod settings;
mod signals;
mod skills;
mod skills_text;
mod soul;
mod soul_text;
mod sql;
mod sync;
mod trajectories;
mod usage;
mod watch;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, Parser, Subcommand};

use self::output::Output;
use self::progress::Display;
use crate::domain::error::{Context as _, Error, ErrorKind, Result};
use crate::domain::ids::UserId;
use crate::domain::settings::Settings;
use crate::engine::Engine;
use crate::engine::care::scrubs;

const DEFAULT_USER: &str = "me";

/// Turns your AI conversations into tested, versioned skills.
#[derive(Parser)]
#[command(version, after_help = "Start with: skillmill learn --agents, and then skillmill sync")]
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
    /// Whose conversations and skills these are [default: me]
    #[arg(long, global = true, env = "SKILLMILL_USER", value_name = "ID")]
    user: Option<String>,
    /// Print one JSON value
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Learn skills from files or folders of conversations
    Learn(learn::Learn),
    /// Store and queue conversations, for a worker, the night or the next `learn`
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
    #[command(flatten)]
    Gate(gate::Command),
    /// Put the best skills where your agents find them, and bring your edits there back
    Sync(sync::Sync),
    /// Save lessons in a skill's evolution.json, and stitch them into its SKILL.md
    Evolve(evolve::Evolve),
    /// Learn from each Claude Code conversation as it ends
    Hook(hook::Hook),
    /// Offer recall, feedback and more to an agent, as an MCP server on standard input and output
    Mcp,
    /// See and steer what was learned about how you like to work
    Soul {
        #[command(subcommand)]
        command: Option<soul::Command>,
    },
    /// Serve the HTTP API, with workers in the same process
    Serve(serve::Serve),
    /// Run workers and the schedule, without the API
    Worker(serve::Worker),
    /// Run tonight's batch now, for all users
    Nightly(nightly::Nightly),
    /// List, retry or cancel jobs, and pause queues
    #[command(subcommand)]
    Jobs(jobs::Command),
    /// Show what was spent on model services
    Usage(usage::Usage),
    /// List, add, export or erase users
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
    /// Run a named query, or list them
    Report(sql::Report),
    /// Write all users' data to one file
    Backup(care::Backup),
    /// Load a backup into a new home or an empty database
    Restore(care::Restore),
    /// Write the git repositories from the database, or restore skills from them
    #[command(subcommand)]
    Repositories(care::Repositories),
    /// Check the database, the models, the jobs and the repositories
    Doctor,
    /// Print the script that completes commands in a shell
    Completions(completions::Completions),
}

/// What a command for all users works with.
struct Operator {
    engine: Arc<Engine>,
    /// As given with --user.
    user: Option<String>,
    output: Output,
}

impl Operator {
    fn user_or_default(&self) -> &str {
        self.user.as_deref().unwrap_or(DEFAULT_USER)
    }

    /// For a command that only works on what is stored, where a slip in --user must not pass for an empty library.
    async fn known_user(&self) -> Result<UserId> {
        match self.user_or_default() {
            DEFAULT_USER => self.engine.db.user(DEFAULT_USER).await,
            user => self.engine.db.known_user(user).await,
        }
    }

    fn context(self, user: UserId) -> Context {
        Context { engine: self.engine, user, output: self.output }
    }
}

/// What a command for one user works with.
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
            exit_code(&error)
        }
    }
}

fn exit_code(error: &Error) -> ExitCode {
    ExitCode::from(if error.kind == ErrorKind::Usage { 2 } else { 1 })
}

async fn run(options: &Options, command: Command, output: Output) -> Result<ExitCode> {
    let operator = async || options.operator(output.clone()).await;
    let context = async || options.known_context(output.clone()).await;
    let agent_side = async || options.agent_side(output.clone()).await;
    match command {
        Command::Learn(learn) => return learn.run(&agent_side().await?).await,
        Command::Ingest(ingest) => return ingest.run(&agent_side().await?).await,
        Command::Sync(sync) => return sync.run(&agent_side().await?).await,
        Command::Evolve(evolve) => return evolve.run(options, output.clone()).await,
        Command::Hook(hook) => hook.run(options, output.clone()).await?,
        Command::Soul { command } => {
            return command.unwrap_or(soul::Command::Show { yaml: false }).run(options, &output).await;
        }
        Command::Mcp => mcp::run(agent_side().await?).await?,
        Command::Completions(completions) => completions.run(&output)?,
        Command::Doctor => return doctor::run(context().await, &output).await,
        Command::Trajectories { command } => {
            command.unwrap_or(trajectories::Command::List).run(&context().await?).await?
        }
        Command::Atoms { command } => command.unwrap_or(atoms::Command::List).run(&context().await?).await?,
        Command::Skills { command: Some(import @ skills::Command::Import { .. }) } => {
            import.run(&options.context(output.clone()).await?).await?
        }
        Command::Skills { command } => {
            command.unwrap_or(skills::Command::List(Default::default())).run(&context().await?).await?
        }
        Command::Gate(command) => return command.run(options, output.clone()).await,
        Command::Recall(recall) => recall.run(&agent_side().await?).await?,
        Command::Serve(serve) => serve.run(&options.host(output.clone()).await?).await?,
        Command::Worker(worker) => worker.run(&options.host(output.clone()).await?).await?,
        Command::Nightly(nightly) => return nightly.run(&operator().await?).await,
        Command::Jobs(jobs) => jobs.run(&operator().await?).await?,
        Command::Usage(usage) => usage.run(&operator().await?).await?,
        Command::Users(users) => users.run(&operator().await?).await?,
        Command::Tokens(tokens) => tokens.run(&operator().await?).await?,
        Command::Secret(secret) => secret.run(&operator().await?).await?,
        Command::Sql(sql) => sql.run(&operator().await?).await?,
        Command::Report(report) => report.run(&operator().await?).await?,
        Command::Backup(backup) => backup.run(&operator().await?).await?,
        Command::Restore(restore) => restore.run(options, output.clone()).await?,
        Command::Repositories(repositories) => return repositories.run(&operator().await?).await,
    }
    Ok(ExitCode::SUCCESS)
}

impl Options {
    fn settings(&self) -> Result<(PathBuf, Settings)> {
        let home = settings::home(self.home.as_deref())?;
        settings::load(&home).map(|settings| (home, settings))
    }

    /// With a server elsewhere, a database here would be a second library that nobody asked for.
    async fn operator(&self, output: Output) -> Result<Operator> {
        if self.settings()?.1.remote.url.is_some() {
            return Err(Error::usage("this command works on a database here, and SKILLMILL_SERVER is set")
                .with_hint("Run it on that server. For a database here, unset SKILLMILL_SERVER or remote.url."));
        }
        self.host(output).await
    }

    async fn host(&self, output: Output) -> Result<Operator> {
        let (home, settings) = self.settings()?;
        let engine = Engine::open(&settings, home, settings::cache()?, output.display.clone()).await?;
        // A home that cannot be written must not keep anyone from reading.
        if let Err(error) = scrubs::catch_up(&engine).await {
            output.warn(format_args!("warning: erased text may still be on this disk: {error}"));
        }
        Ok(Operator { engine: Arc::new(engine), user: self.user.clone(), output })
    }

    async fn context(&self, output: Output) -> Result<Context> {
        let operator = self.operator(output).await?;
        let user = operator.engine.db.user(operator.user_or_default()).await?;
        Ok(operator.context(user))
    }

    async fn known_context(&self, output: Output) -> Result<Context> {
        let operator = self.operator(output).await?;
        let user = operator.known_user().await?;
        Ok(operator.context(user))
    }
}
