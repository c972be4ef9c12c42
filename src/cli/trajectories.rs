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
            Self::List => {
                let mut listed = trajectories::list(engine, *user, None, None, &Default::default()).await?.items;
                listed.reverse();
                let row = |row: &trajectories::ListedTrajectory| {
                    let (turns, atoms) = (row.user_turns.to_string(), row.atom_count.to_string());
                    let outcome = row.reason.clone().unwrap_or_else(|| row.skills.join(", "));
                    [
                        row.conversation_id.clone(),
                        word(&row.status),
                        turns,
                        atoms,
                        row.project.clone().unwrap_or_default(),
                        outcome,
                    ]
                };
                let header = ["CONVERSATION", "STATUS", "TURNS", "ATOMS", "PROJECT", "SKILLS FED, OR WHY NONE"];
                output.print(&listed, |listed| table(&header, listed.iter().map(row)))
            }
            Self::Show { conversation_id } => output
                .print(&trajectories::show(engine, *user, &conversation_id).await?, |shown| {
                    to_markdown(&shown.conversation)
                }),
            Self::Forget { conversation_id } => {
                let erased = forget::forget(engine, *user, &conversation_id).await?;
                super::care::shred(engine, output).await;
                output.print(&erased, |erased| {
                    let (conversations, rules, skills) = (
                        count(erased.conversations, "conversation"),
                        count(erased.rules, "learned line"),
                        count(erased.skills_deleted, "skill"),
                    );
                    let listed = |what: &str, ids: &[String]| {
                        if ids.is_empty() { String::new() } else { format!("\n{what}: {}", ids.join(", ")) }
                    };
                    let copies = listed("Erased as copies of it", &erased.copies);
                    let forks =
                        listed("These open with the same messages, and stay until you forget them too", &erased.forks);
                    format!("Erased {conversations}, {rules} and {skills}.{copies}{forks}")
                })
            }
        }
    }
}
