//! `recall`.

use std::path::PathBuf;

use clap::Args;

use super::agent_side::AgentSide;
use super::input::read_text;
use super::output::Output;
use crate::domain::error::Result;
use crate::engine::recall::{DEFAULT_TOKENS, Setting};

const REQUESTS_AT_ONCE: usize = 256;
const MOST_FILE_BYTES: u64 = 64 << 20;

#[derive(Args)]
pub struct Recall {
    /// What the user is asking for
    #[arg(required_unless_present = "each", conflicts_with = "each")]
    text: Vec<String>,
    /// Read a request from each line of FILE, and print a line of JSON for each
    #[arg(long, value_name = "FILE")]
    each: Option<PathBuf>,
    /// Record that this conversation used the skills
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Leave out the skills that belong to other projects
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// The most tokens that the text may take
    #[arg(long, default_value_t = DEFAULT_TOKENS)]
    max_tokens: u32,
}

impl Recall {
    pub(super) async fn run(self, AgentSide { backend, output, .. }: &AgentSide) -> Result<()> {
        let requests = match &self.each {
            Some(path) => read_text(path, MOST_FILE_BYTES)?.lines().map(str::to_owned).collect(),
            None => vec![self.text.join(" ")],
        };
        let output = Output { json: output.json || self.each.is_some(), ..output.clone() };
        let setting = Setting {
            conversation: self.conversation.as_deref(),
            project: self.project.as_deref(),
            max_tokens: self.max_tokens,
            is_urgent: false,
        };
        for batch in requests.chunks(REQUESTS_AT_ONCE) {
            for answer in backend.recall(batch, setting).await? {
                if !output.json && answer.keywords_only {
                    output.warn("The embedding service is away, so only keywords were compared.");
                }
                // Standard output stays empty, so that it can go straight into a prompt.
                if !output.json && answer.skills.is_empty() {
                    output.warn(format_args!("No skill fits this request, within {} tokens.", self.max_tokens));
                }
                output.print(&answer, |answer| answer.profile.clone().unwrap_or_default() + &answer.text)?;
            }
        }
        Ok(())
    }
}
