//! The superuser of a home's private server, for what no user of the product can do.

use std::sync::Arc;

use skillmill::db::embedded::{Options, Server};
use skillmill::domain::progress::Silent;
use sqlx::{AssertSqlSafe, ConnectOptions};
use tokio::runtime::Runtime;

use super::home::Home;

/// Keeps the server running while it lives.
pub struct Superuser {
    pub server: Server,
    runtime: Runtime,
}

impl Superuser {
    pub fn of(home: &Home) -> Self {
        let runtime = Runtime::new().unwrap();
        let options = Options { home: home.path(), cache: dirs::cache_dir().unwrap().join("skillmill"), mirror: None };
        Self { server: runtime.block_on(Server::start(&options, Arc::new(Silent))).unwrap(), runtime }
    }

    pub fn run(&self, database: &str, statements: &str) -> sqlx::Result<()> {
        self.runtime.block_on(async {
            let mut connection = self.server.connect_options().database(database).connect().await?;
            sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut connection).await.map(drop)
        })
    }

    /// The one column of a query, which has to be text.
    pub fn texts(&self, query: &str) -> sqlx::Result<Vec<String>> {
        self.runtime.block_on(async {
            let mut connection = self.server.connect_options().database("skillmill").connect().await?;
            sqlx::query_scalar(AssertSqlSafe(query)).fetch_all(&mut connection).await
        })
    }

    pub fn count(&self, rows: &str) -> i64 {
        self.texts(&format!("SELECT count(*)::text FROM {rows}")).unwrap()[0].parse().unwrap()
    }

    /// The text of each row of the product's, after its table and its user.
    pub fn every_row(&self) -> Vec<(String, String)> {
        let tables = "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables \
            WHERE schemaname NOT IN ('pg_catalog', 'information_schema')";
        let rows_of = |table: String| {
            let rows =
                format!("SELECT concat('{table} ', to_json(row) ->> 'user_id', '|', to_json(row)) FROM {table} row");
            self.texts(&rows).unwrap()
        };
        let split = |row: String| row.split_once('|').map(|(place, text)| (place.into(), text.replace("\\n", " ")));
        self.texts(tables).unwrap().into_iter().flat_map(rows_of).filter_map(split).collect()
    }

    /// Lets commands that obey permissions connect, until the server next starts.
    pub fn open_socket(&self) {
        let socket = self.server.data_folder().join(format!(".s.PGSQL.{}", self.server.connect_options().get_port()));
        std::fs::set_permissions(socket, std::os::unix::fs::PermissionsExt::from_mode(0o777)).unwrap();
    }

    pub fn url(&self, role: &str, password: &str, database: &str) -> String {
        let options = self.server.connect_options();
        let socket = options.get_socket().unwrap().display();
        format!(
            "postgres://{role}:{password}@localhost:{}/{database}?host={socket}&sslmode=disable",
            options.get_port()
        )
    }
}
