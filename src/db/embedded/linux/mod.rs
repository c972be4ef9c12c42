//! The server on x86-64 Linux: install the programs, then lease the home's cluster.

mod account;
mod cluster;
mod download_progress;
mod install;
mod lease;

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use sqlx::postgres::{PgConnectOptions, PgSslMode};

use self::cluster::{Cluster, PORT, SUPERUSER};
use self::lease::Lease;
use super::Options;
use crate::domain::error::{Context, Result};
use crate::domain::progress::SharedProgress;

/// A lease on a home's server. Dropping the last one, in any process, stops the server and waits for it.
pub struct Server {
    lease: Lease,
    password: String,
}

impl Server {
    /// Joins the home's server, after installing, creating and starting it as far as needed.
    pub async fn start(options: &Options, progress: SharedProgress) -> Result<Server> {
        let programs = install::programs(options, progress).await?;
        let home = options.home.clone();
        // Locks are never held across an await, so dropping a lease cannot block the task that it waits for.
        blocking(move || {
            let lease = Lease::take(Cluster::open(&home, programs)?)?;
            Ok(Server { password: lease.cluster().password()?, lease })
        })
        .await
    }

    /// Connects as the superuser to the database `postgres`, for as long as this lease lives.
    ///
    /// Of the ambient `PG*` variables only `PGOPTIONS` has an effect, because sqlx cannot unset it.
    pub fn connect_options(&self) -> PgConnectOptions {
        PgConnectOptions::new_without_pgpass()
            .host("localhost")
            .socket(self.lease.cluster().socket_folder())
            .port(PORT)
            .ssl_mode(PgSslMode::Disable)
            .username(SUPERUSER)
            .password(&self.password)
            .database("postgres")
            .application_name("skillmill")
    }

    /// The superuser's password: random hexadecimal digits.
    pub fn password(&self) -> &str {
        &self.password
    }

    pub fn data_folder(&self) -> &Path {
        self.lease.cluster().data_folder()
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.context("preparing the embedded PostgreSQL")?
}

/// Opens a file that only its owner can read, creating it or emptying it.
fn private_file(path: &Path) -> Result<File> {
    let opened = File::options().read(true).write(true).create(true).truncate(true).mode(0o600).open(path);
    opened.context(format!("opening {}", path.display()))
}
