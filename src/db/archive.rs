//! Rows in a zip file, as JSON Lines: the backup of everything, and the tables in one user's export.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, PgConnection};
use tempfile::NamedTempFile;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{Database, setup, sql};
use crate::domain::error::{Context, Error, ErrorKind, Result};

const MANIFEST: &str = "skillmill-backup.json";
const JOBS: &str = "jobs";
const BYTES_PER_INSERT: usize = 4 << 20;
/// Makes every table be read as of one moment.
pub const ONE_MOMENT: &str = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY";

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// The schema that the rows fit.
    pub migration: i64,
    /// Each table with its number of rows.
    pub tables: Vec<(String, u64)>,
}

/// A zip that only its owner can read, and that appears whole or not at all.
pub struct Archive(ZipWriter<BufWriter<NamedTempFile>>);

impl Archive {
    pub fn beside(path: &Path) -> Result<Self> {
        let file = std::path::absolute(path).and_then(|path| NamedTempFile::new_in(path.parent().unwrap_or(&path)));
        let file =
            file.map_err(|error| Error::invalid(format!("cannot write {}: {}", path.display(), error.kind())))?;
        Ok(Self(ZipWriter::new(BufWriter::new(file))))
    }

    pub fn start(&mut self, name: &str) -> Result<()> {
        let options = SimpleFileOptions::default().large_file(true).compression_level(Some(2));
        self.0.start_file(name, options).context("writing the archive")
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.0.write_all(bytes.as_ref()).context("writing the archive")
    }

    /// Gives the number of rows. `table` must come from the catalog.
    pub async fn add_table(&mut self, connection: &mut PgConnection, table: &str) -> Result<u64> {
        self.start(&entry(table))?;
        let all = if table == JOBS {
            sql!("jobs/save").into()
        } else {
            format!("SELECT to_json(stored)::text FROM {table} stored")
        };
        let (mut rows, mut count) = (sqlx::query_scalar::<_, String>(AssertSqlSafe(all)).fetch(connection), 0);
        while let Some(row) = rows.try_next().await? {
            self.write(row + "\n")?;
            count += 1;
        }
        Ok(count)
    }

    pub fn finish(self, path: &Path) -> Result<()> {
        let doing = format!("writing {}", path.display());
        let file = self.0.finish().context(&doing)?.into_inner().context(&doing)?;
        file.as_file().sync_all().context(&doing)?;
        file.persist(path).map(drop).context(&doing)
    }
}

fn entry(table: &str) -> String {
    format!("tables/{table}.jsonl")
}

/// Every table that holds state, and whether its rows belong to users.
pub async fn tables(connection: &mut PgConnection) -> Result<Vec<(String, bool)>> {
    Ok(sqlx::query_as(sql!("database/tables")).fetch_all(connection).await?)
}

async fn saved_tables(connection: &mut PgConnection) -> Result<Vec<String>> {
    Ok(tables(connection).await?.into_iter().map(|(table, _)| table).chain([JOBS.into()]).collect())
}

/// Writes everything to `path`, as it is at one moment. It replaces an earlier backup, and no other file.
pub async fn back_up(database: &Database, path: &Path) -> Result<Manifest> {
    if path.exists() && Backup::open(path).is_err() {
        return Err(Error::new(ErrorKind::Conflict, format!("{} exists, and is no backup", path.display())));
    }
    let (mut archive, mut tx) = (Archive::beside(path)?, database.begin_for_all_users().await?);
    sqlx::query(ONE_MOMENT).execute(&mut *tx).await?;
    let mut manifest = Manifest { migration: setup::latest_migration(), tables: Vec::new() };
    for table in saved_tables(&mut tx).await? {
        let rows = archive.add_table(&mut tx, &table).await?;
        manifest.tables.push((table, rows));
    }
    archive.start(MANIFEST)?;
    archive.write(serde_json::to_string_pretty(&manifest).expect("a manifest serialises"))?;
    archive.finish(path).map(|()| manifest)
}

pub struct Backup {
    pub manifest: Manifest,
    zip: ZipArchive<File>,
}

impl Backup {
    pub fn open(path: &Path) -> Result<Self> {
        let no_backup = || Error::invalid(format!("{} is not a whole skillmill backup", path.display()));
        let file = File::open(path).context(format!("reading {}", path.display()))?;
        let mut zip = ZipArchive::new(file).map_err(|_| no_backup())?;
        let manifest: Manifest =
            serde_json::from_reader(zip.by_name(MANIFEST).map_err(|_| no_backup())?).map_err(|_| no_backup())?;
        if manifest.migration > setup::latest_migration() {
            return Err(Error::new(ErrorKind::Refused, "the backup was made by a newer version")
                .with_hint("Upgrade skillmill."));
        }
        Ok(Self { manifest, zip })
    }

    /// Loads all of it or none, into a database that holds no data and is at the backup's migration.
    pub async fn restore(&mut self, database: &Database) -> Result<()> {
        let mut tx = database.pool.begin().await?;
        let fits = setup::current_migration(&mut tx).await? == self.manifest.migration;
        sqlx::raw_sql("SET LOCAL ROLE skillmill_system; LOCK user_evolution_config").execute(&mut *tx).await?;
        if !fits || sqlx::query_scalar(sql!("database/has_data")).bind(None::<uuid::Uuid>).fetch_one(&mut *tx).await? {
            return Err(Error::new(ErrorKind::Conflict, "this database is in use, and a restore would overwrite it")
                .with_hint("Restore into a new home, with --home, or into an empty database."));
        }
        let tables = saved_tables(&mut tx).await?;
        for table in tables.iter().rev() {
            let table = if table == JOBS { "apalis.jobs" } else { table };
            sqlx::query(AssertSqlSafe(format!("DELETE FROM {table}"))).execute(&mut *tx).await?;
        }
        for table in &tables {
            self.load(&mut tx, table).await?;
        }
        let counters: Vec<(String, String, String)> =
            sqlx::query_as(sql!("database/counters")).fetch_all(&mut *tx).await?;
        for (table, column, sequence) in counters {
            let highest = format!("SELECT coalesce(max({column}), 1)::bigint FROM {table}");
            let highest: i64 = sqlx::query_scalar(AssertSqlSafe(highest)).fetch_one(&mut *tx).await?;
            let set = format!("RESET ROLE; SELECT setval('{sequence}', {highest}); SET LOCAL ROLE skillmill_system");
            sqlx::raw_sql(AssertSqlSafe(set)).execute(&mut *tx).await?;
        }
        Ok(tx.commit().await?)
    }

    async fn load(&mut self, connection: &mut PgConnection, table: &str) -> Result<()> {
        let insert = match table {
            JOBS => sql!("jobs/load").into(),
            _ => format!(
                "INSERT INTO {table} OVERRIDING SYSTEM VALUE SELECT * FROM json_populate_recordset(NULL::{table}, $1::json)"
            ),
        };
        let damaged = format!("the backup is damaged, in the table {table}");
        let mut rows = BufReader::new(self.zip.by_name(&entry(table)).context(&damaged)?).lines().peekable();
        let mut batch = String::new();
        while let Some(row) = rows.next() {
            batch.extend([if batch.is_empty() { "[" } else { "," }, &row.context(&damaged)?]);
            if batch.len() > BYTES_PER_INSERT || rows.peek().is_none() {
                let batch = std::mem::take(&mut batch) + "]";
                sqlx::query(AssertSqlSafe(insert.as_str())).bind(batch).execute(&mut *connection).await?;
            }
        }
        Ok(())
    }
}
