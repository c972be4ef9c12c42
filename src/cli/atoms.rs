//! `atoms`.

use clap::Subcommand;

use super::Context;
use super::output::table;
use crate::domain::error::Result;
use crate::domain::text::brief;
use crate::engine::atoms::{self, ListedAtom};

#[derive(Subcommand)]
pub enum Command {
    /// List every task, with its score and its skill
    List,
    /// Find tasks by meaning and by words
    Search {
        #[arg(required = true)]
        query: Vec<String>,
        /// The most tasks to show
        #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
        limit: u16,
    },
}

impl Command {
    pub(super) async fn run(self, Context { engine, user, output }: &Context) -> Result<()> {
        let atoms = match self {
            Self::List => atoms::list(engine, *user).await?,
            Self::Search { query, limit } => atoms::search(engine, *user, &query.join(" "), limit.into()).await?,
        };
        let row = |atom: &ListedAtom| {
            let skill =
                atom.skill.clone().or(atom.error.as_ref().map(|error| format!("failed: {error}"))).unwrap_or_default();
            [
                atom.conversation_id.clone(),
                format!("{}..{}", atom.start, atom.end),
                atom.score.to_string(),
                skill,
                brief(&atom.intent, 80),
            ]
        };
        output.print(&atoms, |atoms| match atoms.is_empty() {
            true => "No tasks found.".into(),
            false => table(&["CONVERSATION", "MESSAGES", "SCORE", "SKILL", "INTENT"], atoms.iter().map(row)),
        })
    }
}
