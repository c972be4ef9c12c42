//! The server on systems for which no PostgreSQL build is pinned: it cannot be started.

use std::path::Path;

use sqlx::postgres::PgConnectOptions;

use super::{Options, USE_EXISTING_SERVER};
use crate::domain::error::{Error, Result};
use crate::domain::progress::SharedProgress;

pub enum Server {}

impl Server {
    pub async fn start(_options: &Options, _progress: SharedProgress) -> Result<Server> {
        Err(Error::usage("the embedded PostgreSQL runs only on x86-64 Linux").with_hint(USE_EXISTING_SERVER))
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        match *self {}
    }

    pub fn password(&self) -> &str {
        match *self {}
    }

    pub fn data_folder(&self) -> &Path {
        match *self {}
    }
}
