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

    pub fn count(&self, rows: &str) -> i64 {
        self.runtime.block_on(async {
            let mut connection = self.server.connect_options().database("skillmill").connect().await.unwrap();
            sqlx::query_scalar(AssertSqlSafe(format!("SELECT count(*) FROM {rows}")))
                .fetch_one(&mut connection)
                .await
                .unwrap()
        })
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
