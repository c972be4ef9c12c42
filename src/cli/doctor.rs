//! `doctor`.

use std::process::ExitCode;

use itertools::Itertools;

use super::output::Output;
use super::{Context, exit_code};
use crate::domain::error::Result;
use crate::engine::doctor::{Check, checks};

/// Being unable to start is a finding like any other, and its hint may be the set-up that a superuser has to run.
pub(super) async fn run(context: Result<Context>, output: &Output) -> Result<ExitCode> {
    let Context { engine, user, .. } = match context {
        Ok(context) => context,
        Err(error) => {
            let code = exit_code(&error);
            return print(output, vec![Check::new("start", Err(error))]).map(|_| code);
        }
    };
    let home = Check::new("home", Ok(engine.home.display().to_string()));
    print(output, std::iter::once(home).chain(checks(&engine, user).await).collect())
}

fn print(output: &Output, checks: Vec<Check>) -> Result<ExitCode> {
    let line = |check: &Check| {
        let hint = check.hint.as_ref().map(|hint| format!("\n{hint}")).unwrap_or_default();
        format!("{:6}  {:12}  {}{hint}", if check.ok { "ok" } else { "FAILED" }, check.name, check.detail)
    };
    output.print(&checks, |checks| checks.iter().map(line).join("\n"))?;
    Ok(if checks.iter().all(|check| check.ok) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
