//! What the commands for a person's agents work with. They run against a database here, or against `SKILLMILL_SERVER`.

use super::output::Output;
use super::{Context, DEFAULT_USER, Options, settings};
use crate::domain::error::Result;
use crate::domain::settings::{Exclusions, Settings};
use crate::engine::agents::backend::Backend;
use crate::engine::agents::projects::Projects;
use crate::engine::agents::remote::Remote;
use crate::engine::agents::spool::Spool;
use crate::jobs::foreground;

pub(super) struct AgentSide {
    pub backend: Backend,
    pub settings: Settings,
    pub output: Output,
    pub projects: Projects,
    spool: Spool,
}

impl Options {
    /// Needs no database.
    pub(super) fn spool(&self) -> Result<(Settings, Spool)> {
        let (home, settings) = self.settings()?;
        let spool = Spool::new(&home, self.user.as_deref().unwrap_or(DEFAULT_USER));
        Ok((settings, spool))
    }

    pub(super) async fn agent_side(&self, output: Output) -> Result<AgentSide> {
        let (settings, spool) = self.spool()?;
        let backend = match Remote::new(&settings.remote, self.user.as_deref())? {
            Some(remote) => Backend::Remote(remote),
            None => self
                .context(output.clone())
                .await
                .map(|Context { engine, user, .. }| Backend::Local { engine, user })?,
        };
        let projects = Projects::new(&settings::home(self.home.as_deref())?);
        Ok(AgentSide { backend, settings, output, projects, spool })
    }
}

impl AgentSide {
    /// Stores the conversations that the hook could not.
    pub async fn deliver_spool(&self, exclusions: &Exclusions) -> Result<()> {
        for problem in self.spool.deliver(&self.backend, exclusions).await? {
            self.output.warn(format_args!("warning: from the hook, {problem}"));
        }
        Ok(())
    }

    /// Where no server or worker runs, does the work that has come due.
    pub async fn stand_in(&self) {
        if let Backend::Local { engine, user } = &self.backend
            && let Err(error) = foreground::stand_in(engine, *user).await
        {
            self.output.warn(format_args!("warning: some conversations are not learned yet: {error}"));
        }
    }
}
