//! `doctor`.

use std::process::ExitCode;

use itertools::Itertools;

use super::Context;
use super::output::Output;
use crate::domain::error::{Error, Result};
use crate::engine::doctor::{Check, checks};

pub(super) async fn run(Context { engine, user, output }: &Context) -> Result<ExitCode> {
    let home = Check::new("home", Ok(engine.home.display().to_string()));
    print(output, std::iter::once(home).chain(checks(engine, *user).await).collect())
}

/// Being unable to start is a finding like any other, and its hint may be the set-up that a superuser has to run.
pub(super) fn cannot_start(output: &Output, error: Error) -> Result<ExitCode> {
    print(output, vec![Check::new("start", Err(error))])
}

fn print(output: &Output, checks: Vec<Check>) -> Result<ExitCode> {
    let line = |check: &Check| {
        let hint = check.hint.as_ref().map(|hint| format!("\n{hint}")).unwrap_or_default();
        format!("{:6}  {:12}  {}{hint}", if check.ok { "ok" } else { "FAILED" }, check.name, check.detail)
    };
    output.print(&checks, |checks| checks.iter().map(line).join("\n"))?;
    Ok(if checks.iter().all(|check| check.ok) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
