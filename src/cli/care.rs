//! `backup`, `restore` and `repositories`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use serde_json::json;

use super::output::{Output, count};
use super::{Operator, Options, settings};
use crate::db::Database;
use crate::db::archive::{self, Manifest};
use crate::domain::error::{Error, Result};
use crate::engine::care::repositories;
use crate::engine::{Engine, prepare_home};

#[derive(Args)]
pub struct Backup {
    /// The zip to write. An earlier backup there is replaced
    file: PathBuf,
}

#[derive(Args)]
pub struct Restore {
    /// A file that `backup` wrote
    file: PathBuf,
}

#[derive(Subcommand)]
pub enum Repositories {
    /// Write every user's repositories from the database
    Rebuild,
    /// Restore skills and profiles, with their versions, from repositories alone
    Restore {
        /// Where they are. By default, this home
        folder: Option<PathBuf>,
    },
}

/// After an erasure. Where a server or worker runs, this would hold up its requests, so its next night does it.
pub(super) async fn shred(engine: &Engine, output: &Output) {
    let shred = async {
        match engine.db.is_private() && engine.queue.has_workers().await? {
            true => Err(Error::unavailable("a server or worker is using them")),
            false => engine.db.shred().await,
        }
    };
    if let Err(error) = shred.await {
        output.warn(format_args!(
            "warning: the database's own files hold it until the night, or `skillmill nightly`: {error}"
        ));
    }
}

fn contents(manifest: &Manifest) -> String {
    let rows =
        |name: &str| manifest.tables.iter().filter(|(table, _)| table == name).map(|(_, rows)| rows).sum::<u64>();
    let [users, conversations] = ["user_evolution_config", "evolution_trajectories"].map(rows);
    format!(
        "{}, {} and {}",
        count(users, "user"),
        count(conversations, "conversation"),
        count(rows("skill_versions"), "skill version")
    )
}

impl Backup {
    pub(super) async fn run(self, Operator { engine, output, .. }: &Operator) -> Result<()> {
        output.print(&archive::back_up(&engine.db, &self.file).await?, |manifest| {
            format!(
                "Wrote {} to {}.\nIt holds no settings and no secret key, so keep config.yaml and secret.key too.",
                contents(manifest),
                self.file.display()
            )
        })
    }
}

impl Restore {
    pub(super) async fn run(self, options: &Options, output: Output) -> Result<()> {
        let (mut backup, (home, settings)) = (archive::Backup::open(&self.file)?, options.settings()?);
        let private = prepare_home(&settings, &home, &settings::cache()?)?;
        let database = Database::open_at(
            settings.database_url.as_ref(),
            &private,
            output.display.clone(),
            backup.manifest.migration,
        )
        .await?;
        repositories::require_none(&home)?;
        backup.restore(&database).await?;
        // Opening it the usual way migrates what an earlier version wrote.
        repositories::rebuild(&options.host(output.clone()).await?.engine).await?;
        output.print(&backup.manifest, |manifest| format!("Restored {}.", contents(manifest)))
    }
}

impl Repositories {
    pub(super) async fn run(self, Operator { engine, output, .. }: &Operator) -> Result<ExitCode> {
        let Self::Restore { folder } = self else {
            let repositories = repositories::rebuild(engine).await?;
            let text = |_: &_| format!("The repositories of {} agree with the database.", count(repositories, "skill"));
            return output.print(&json!({"repositories": repositories}), text).map(|()| ExitCode::SUCCESS);
        };
        let recovered = repositories::recover(engine, &folder.unwrap_or(engine.home.join("users"))).await?;
        recovered.problems.iter().for_each(|problem| output.warn(format_args!("error: {problem}")));
        output.print(&recovered, |recovered| {
            let [skills, profiles] = [count(recovered.restored, "skill"), count(recovered.profiles, "profile")];
            format!("Restored {skills} and {profiles}, and passed over {}.", recovered.passed_over)
        })?;
        Ok(if recovered.problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
