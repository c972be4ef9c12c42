//! `completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Cli;
use super::output::Output;
use crate::domain::error::Result;

#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self, output: &Output) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
        output.print(&String::from_utf8_lossy(&script), |script| script.to_string())
    }
}
