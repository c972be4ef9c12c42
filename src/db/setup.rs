//! Makes a database ready: the one-time set-up that needs a superuser, then the migrations.

use apalis_postgres::PostgresStorage;
use include_dir::{Dir, include_dir};
use itertools::Itertools;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, PgConnection};

use super::embedded::Server;
use super::sql;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::ids::fingerprint;

static MIGRATOR: Migrator = sqlx::migrate!();

/// The private server's database, and the ordinary role that owns it.
pub(super) const PRIVATE_NAME: &str = "skillmill";
const TAKE_TURNS: &str = "SELECT pg_advisory_lock(hashtext('skillmill set-up'))";

#[derive(sqlx::FromRow)]
struct Readiness {
    is_ready: bool,
    is_superuser: bool,
    owner: String,
    database: String,
}

async fn readiness(connection: &mut PgConnection) -> Result<Readiness> {
    Ok(sqlx::query_as(sql!("database/readiness")).fetch_one(connection).await?)
}

/// Both names must be quoted identifiers.
fn setup_script(owner: &str, database: &str) -> String {
    sql!("database/setup").replace(":owner", owner).replace(":database", database)
}

/// Sets the private server up as an operator would set up theirs, so that both run the same way from here on.
pub(super) async fn private_database(server: &Server) -> Result<PgConnectOptions> {
    let as_owner = server.connect_options().username(PRIVATE_NAME).database(PRIVATE_NAME);
    if let Ok(mut connection) = as_owner.connect().await
        && readiness(&mut connection).await?.is_ready
    {
        return Ok(as_owner);
    }
    let mut superuser = server.connect_options().connect().await?;
    sqlx::query(TAKE_TURNS).execute(&mut superuser).await?;
    let steps = [
        (
            "SELECT FROM pg_roles WHERE rolname = $1",
            format!("CREATE ROLE {PRIVATE_NAME} LOGIN PASSWORD '{}'", server.password()),
        ),
        ("SELECT FROM pg_database WHERE datname = $1", format!("CREATE DATABASE {PRIVATE_NAME} OWNER {PRIVATE_NAME}")),
    ];
    for (exists, create) in steps {
        if sqlx::query(exists).bind(PRIVATE_NAME).fetch_optional(&mut superuser).await?.is_none() {
            sqlx::raw_sql(AssertSqlSafe(create)).execute(&mut superuser).await?;
        }
    }
    let mut inside = server.connect_options().database(PRIVATE_NAME).connect().await?;
    sqlx::raw_sql(AssertSqlSafe(setup_script(PRIVATE_NAME, PRIVATE_NAME))).execute(&mut inside).await?;
    Ok(as_owner)
}

pub fn latest_migration() -> i64 {
    MIGRATOR.iter().map(|migration| migration.version).max().expect("there are migrations")
}

/// Gives the migration that the database is at, unless that is one from a newer version.
pub(super) async fn current_migration(connection: &mut PgConnection) -> Result<i64> {
    let current = sqlx::query_scalar("SELECT max(version) FROM _sqlx_migrations").fetch_one(connection).await?;
    if current > latest_migration() {
        Err(migration_failed(MigrateError::VersionMissing(current)))
    } else {
        Ok(current)
    }
}

pub(super) async fn migrate(connection: &mut PgConnection, up_to: i64) -> Result<()> {
    sqlx::query(TAKE_TURNS).execute(&mut *connection).await?;
    let Readiness { is_ready, is_superuser, owner, database } = readiness(connection).await?;
    let script = setup_script(&owner, &database);
    match (is_ready, is_superuser) {
        (true, _) => {}
        (false, true) => sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut *connection).await.map(drop)?,
        (false, false) => {
            return Err(Error::new(ErrorKind::Refused, "the database needs a one-time set-up by a superuser")
                .with_hint(format!("Run this in the database {database}:\n\n{script}")));
        }
    }
    PostgresStorage::migrations().run(&mut *connection).await.map_err(migration_failed)?;
    MIGRATOR.run_to(up_to, &mut *connection).await.map_err(migration_failed)?;
    if up_to == latest_migration() { define(connection).await } else { Ok(()) }
}

/// Brings views and functions in line with `sql/definitions/`. The schema's comment remembers what they were made from.
async fn define(connection: &mut PgConnection) -> Result<()> {
    static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/sql/definitions");
    let script = FOLDER.files().sorted_by_key(|file| file.path()).filter_map(|file| file.contents_utf8()).join("\n");
    // A new migration of apalis may have put back the function that we replace.
    let digest =
        fingerprint(format!("{script}{}", PostgresStorage::migrations().iter().count()).as_bytes()).to_string();
    let known =
        sqlx::query_scalar::<_, Option<String>>("SELECT obj_description('operations'::regnamespace, 'pg_namespace')");
    if known.fetch_one(&mut *connection).await? != Some(digest.clone()) {
        let script = format!("{script}\nCOMMENT ON SCHEMA operations IS '{digest}'");
        sqlx::raw_sql(AssertSqlSafe(script)).execute(connection).await?;
    }
    Ok(())
}

fn migration_failed(error: MigrateError) -> Error {
    match error {
        MigrateError::VersionMissing(version) => Error::new(
            ErrorKind::Refused,
            format!("the database has migration {version}, which this skillmill does not know"),
        )
        .with_hint("It was written by a newer version. Upgrade skillmill."),
        other => Error::internal(format!("migrating the database: {other}")),
    }
}
