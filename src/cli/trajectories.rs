//! `trajectories`.

use clap::Subcommand;

use super::Context;
use super::output::{count, table, word};
use crate::domain::error::Result;
use crate::engine::{forget, trajectories};
use crate::formats::to_markdown;

#[derive(Subcommand)]
pub enum Command {
    /// List conversations and how far each has come
    List,
    /// Print a conversation as Markdown, in the form of a traj_*.md file
    Show { conversation_id: String },
    /// Erase a conversation, and every line of a skill that rests on it alone
    Forget { conversation_id: String },
}

impl Command {
    pub(super) async fn run(self, Context { engine, user, output }: &Context) -> Result<()> {
        match self {
            Self::List => output.print(&trajectories::list(engine, *user).await?, |listed| {
                let row = |row: &trajectories::Listed| {
                    let counts = [row.user_turns.to_string(), row.atom_count.to_string()];
                    [
                        [row.conversation_id.clone(), word(&row.status)],
                        counts,
                        [&row.project, &row.reason].map(|text| text.clone().unwrap_or_default()),
                    ]
                    .concat()
                };
                table(&["CONVERSATION", "STATUS", "TURNS", "ATOMS", "PROJECT", "REASON"], listed.iter().map(row))
            }),
            Self::Show { conversation_id } => {
                output.print(&trajectories::show(engine, *user, &conversation_id).await?, to_markdown)
            }
            Self::Forget { conversation_id } => {
                output.print(&forget::forget(engine, *user, &conversation_id).await?, |erased| {
                    let (conversations, rules, skills) = (
                        count(erased.conversations, "conversation"),
                        count(erased.rules, "learned line"),
                        count(erased.skills_deleted, "skill"),
                    );
                    format!("Erased {conversations}, {rules} and {skills}.")
                })
            }
        }
    }
}
