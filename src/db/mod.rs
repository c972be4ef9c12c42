//! PostgreSQL, the system of record.

pub mod archive;
pub mod embedded;
pub mod queue;
pub mod setup;
mod shred;
mod transaction;

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, PgPool, Postgres, Transaction};

use self::transaction::Turns;
pub use self::transaction::{Lock, UserTx};
use crate::domain::error::{Error, ErrorKind, Result, with_causes};
use crate::domain::ids::UserId;
use crate::domain::progress::SharedProgress;
use crate::domain::redact::require_no_secret;
use crate::domain::settings::Secret;

/// The statement in `sql/<name>.sql`.
macro_rules! sql {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/sql/", $name, ".sql"))
    };
}
pub(crate) use sql;

const MAX_USER_ID_BYTES: usize = 1024;

pub struct Database {
    pool: PgPool,
    /// For single statements as `skillmill_system`, which need no transaction to take that role.
    system: PgPool,
    turns: Turns,
    /// Declared after the pools, so that the server outlives its connections.
    server: Option<(embedded::Server, embedded::Options)>,
}

impl Database {
    /// Connects to the server at `url`, or else to the private one, and brings the schema up to date.
    pub async fn open(url: Option<&Secret>, private: &embedded::Options, progress: SharedProgress) -> Result<Self> {
        Self::open_at(url, private, progress, setup::latest_migration()).await
    }

    /// Migrates no further than `migration`, so that a backup from then can be loaded.
    pub async fn open_at(
        url: Option<&Secret>,
        private: &embedded::Options,
        progress: SharedProgress,
        migration: i64,
    ) -> Result<Self> {
        let (options, server) = match url {
            Some(url) => (parse_url(url)?, None),
            None => {
                let server = embedded::Server::start(private, progress).await?;
                (setup::private_database(&server).await?, Some((server, private.clone())))
            }
        };
        // A pool would keep trying for its whole timeout, and then hide the cause.
        let mut connection = options.connect().await.map_err(|error| {
            Error::unavailable(format!("cannot connect to PostgreSQL: {}", with_causes(&error)))
                .with_hint("Check SKILLMILL_DATABASE_URL, or unset it to use the private server.")
        })?;
        setup::migrate(&mut connection, migration).await?;
        let system = pool(4).connect_lazy_with(as_system(options.clone()));
        Ok(Self { pool: pool(12).connect_lazy_with(options), system, turns: Turns::default(), server })
    }

    /// Fails unless the database answers soon, with a schema that this binary knows.
    pub async fn check(&self) -> Result<()> {
        let ask = async { setup::current_migration(&mut *self.pool.acquire().await?).await.map(drop) };
        let silent = |_| Error::unavailable("PostgreSQL does not answer");
        tokio::time::timeout(Duration::from_secs(3), ask).await.map_err(silent)?
    }

    /// Renews the planner's statistics where they lag far behind.
    ///
    /// Every index starts with the user, so on a table that was nearly empty they all look equally good, and a cached plan
    /// may read all of a user's rows to find one. Autovacuum would mend that only after a minute, which is longer than
    /// most commands run.
    pub async fn analyse_grown_tables(&self) -> Result<()> {
        let tables: Vec<String> = sqlx::query_scalar(sql!("database/outgrown")).fetch_all(&self.pool).await?;
        if !tables.is_empty() {
            let analyse = format!("ANALYZE (SKIP_LOCKED) {}", tables.join(", "));
            sqlx::raw_sql(AssertSqlSafe(analyse)).execute(&self.pool).await?;
        }
        Ok(())
    }

    /// Starts the private server again if it has died.
    pub async fn revive(&self, progress: SharedProgress) -> Result<()> {
        match &self.server {
            Some((_, options)) => embedded::Server::start(options, progress).await.map(drop),
            None => Ok(()),
        }
    }

    pub fn is_private(&self) -> bool {
        self.server.is_some()
    }

    /// The user whom a caller knows by `external_id`. A user exists from first sight.
    pub async fn user(&self, external_id: &str) -> Result<UserId> {
        if external_id.is_empty() || external_id.len() > MAX_USER_ID_BYTES || external_id.contains('\0') {
            return Err(Error::usage(format!("a user id has 1 to {MAX_USER_ID_BYTES} bytes, and no NUL")));
        }
        if let Some(user) = self.find_user(external_id).await? {
            return Ok(user);
        }
        require_no_secret(external_id, "user")?;
        let mut tx = self.begin_for_all_users().await?;
        let add = "INSERT INTO user_evolution_config (user_id, external_id) VALUES ($1, $2) \
            ON CONFLICT (external_id) DO UPDATE SET external_id = $2 RETURNING user_id";
        let user = sqlx::query_scalar(add).bind(UserId::generate()).bind(external_id).fetch_one(&mut *tx).await?;
        tx.commit().await?;
        Ok(user)
    }

    /// Like [`Self::user`], but nobody is added.
    pub async fn known_user(&self, external_id: &str) -> Result<UserId> {
        self.find_user(external_id).await?.ok_or_else(|| {
            Error::not_found(format!("there is no user {external_id:?}"))
                .with_hint("`skillmill users list` shows the ids.")
        })
    }

    async fn find_user(&self, external_id: &str) -> Result<Option<UserId>> {
        let find = sqlx::query_scalar("SELECT user_id FROM user_evolution_config WHERE external_id = $1");
        Ok(find.bind(external_id).fetch_optional(&self.system).await?)
    }

    /// For the few things that come before a user is known, or concern them all.
    pub async fn begin_for_all_users(&self) -> Result<Transaction<'static, Postgres>> {
        Ok(self.pool.begin_with("BEGIN; SET LOCAL ROLE skillmill_system").await?)
    }

    /// The way to a user's data.
    pub async fn begin(&self, user: UserId) -> Result<UserTx> {
        UserTx::begin(&self.pool, user, None).await
    }

    /// Like [`Self::begin`], to change what `lock` guards.
    pub async fn begin_locked(&self, user: UserId, lock: Lock) -> Result<UserTx> {
        UserTx::begin(&self.pool, user, Some((lock, &self.turns))).await
    }

    /// Keeps the other tasks of this process from `lock` for as long as the result lives, and holds no connection.
    pub async fn turn(&self, user: UserId, lock: Lock) -> impl Drop + use<> {
        self.turns.take(user, lock).await
    }

    /// How to reach the database as its owner.
    pub fn connect_options(&self) -> PgConnectOptions {
        (*self.pool.connect_options()).clone()
    }
}

/// If a crash loses a job's latest status, the job runs again, which is safe. So these commits need not wait.
fn as_system(options: PgConnectOptions) -> PgConnectOptions {
    options.options([("synchronous_commit", "off"), ("role", "skillmill_system")])
}

fn pool(connections: u32) -> PgPoolOptions {
    let options = PgPoolOptions::new().max_connections(connections).acquire_timeout(Duration::from_secs(120));
    // Each connection is a process with megabytes of caches. One that has just worked needs no round trip to prove it.
    options.idle_timeout(Duration::from_secs(15)).test_before_acquire(false).before_acquire(|connection, about| {
        Box::pin(async move {
            if about.idle_for > Duration::from_millis(100) {
                connection.ping().await?;
            }
            Ok(true)
        })
    })
}

fn parse_url(url: &Secret) -> Result<PgConnectOptions> {
    let options = url.0.parse().ok().filter(|_| url.0.starts_with("postgres"));
    options
        .ok_or_else(|| Error::usage("the database URL is not of the form postgres://user:password@host:port/database"))
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        if error.as_database_error().is_some_and(|error| matches!(error.code().as_deref(), Some("22021" | "22P05"))) {
            return Self::invalid("text cannot hold NUL");
        }
        // Lost connections, conflicts between transactions, lack of resources and shutdowns pass.
        let passes = |code: &str| ["08", "40", "53", "57"].iter().any(|class| code.starts_with(class));
        let is_passing = match &error {
            sqlx::Error::Database(error) => error.code().is_some_and(|code| passes(&code)),
            other => matches!(other, sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut),
        };
        let cause = error.as_database_error().map_or_else(|| error.to_string(), |error| error.message().to_owned());
        Self::new(if is_passing { ErrorKind::Unavailable } else { ErrorKind::Internal }, format!("PostgreSQL: {cause}"))
    }
}
