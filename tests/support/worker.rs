//! A running `skillmill worker`, and a database that several homes share.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Child, ExitStatus};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use super::home::{Home, eventually};
use super::model_service::{ModelService, Reply, Request};
use super::played;
use super::superuser::Superuser;

/// A home whose server stays up, with a played model and a played embedder.
pub struct Platform {
    pub superuser: Superuser,
    pub home: Home,
    pub model: ModelService,
    pub embedder: ModelService,
    config: String,
}

impl Platform {
    pub fn new(config: &str, model: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::with_embedder(config, model, |request| played::embeddings(request, 256))
    }

    pub fn with_embedder(
        config: &str,
        model: impl Fn(&Request) -> Reply + Send + Sync + 'static,
        embedder: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let (model, embedder) = (ModelService::start(model), ModelService::start(embedder));
        let mut home = Home::with_model(&model);
        home.use_embedder(&embedder);
        home.file("home/config.yaml", config);
        let superuser = Superuser::of(&home);
        home.run(&["users", "list"]);
        Self { superuser, home, model, embedder, config: config.into() }
    }

    /// Another machine on the same database.
    pub fn machine(&self) -> Home {
        let mut home = Home::with_model(&self.model);
        home.use_embedder(&self.embedder);
        home.file("home/config.yaml", &self.config);
        let url = self.superuser.url("skillmill", self.superuser.server.password(), "skillmill");
        home.variables.push(("SKILLMILL_DATABASE_URL", url));
        home
    }

    pub fn ingest(&self, user: &str, conversations: &[Value]) {
        self.home.run(&["--user", user, "ingest", &self.home.input(conversations)]);
    }

    pub fn change(&self, statements: &str) {
        self.superuser.run("skillmill", statements).unwrap();
    }

    /// Across all users.
    pub fn count(&self, rows: &str) -> i64 {
        self.superuser.count(rows)
    }

    pub fn wait_for(&self, count: i64, rows: &str) {
        eventually(&format!("{count} of {rows}"), || self.count(rows) == count);
    }

    /// The text of each conversation that the model was given, in order.
    pub fn readings(&self) -> Vec<String> {
        self.model
            .requests()
            .iter()
            .filter(|request| played::is_reading(request))
            .map(|request| request.user().into())
            .collect()
    }
}

pub struct Worker {
    process: Child,
    log: String,
}

impl Worker {
    pub fn start(home: &Home) -> Self {
        Self::greeting(home, &["worker"]).0
    }

    /// One that also serves the API, with its address.
    pub fn serve(home: &Home) -> (Self, String) {
        let (server, greeting) = Self::greeting(home, &["--json", "serve", "--listen", "127.0.0.1:0"]);
        (server, serde_json::from_str::<Value>(&greeting).unwrap()["url"].as_str().unwrap().to_owned())
    }

    fn greeting(home: &Home, arguments: &[&str]) -> (Self, String) {
        let log = home.file(&format!("{}.log", uuid::Uuid::new_v4()), "");
        let mut process = home.command(arguments).stderr(File::create(&log).unwrap()).spawn().unwrap();
        let greeting = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let worker = Self { process, log };
        let greeting = greeting.unwrap_or_else(|| panic!("{}", worker.log())).unwrap();
        (worker, greeting)
    }

    pub fn assert_running(&mut self) {
        assert_eq!(self.process.try_wait().unwrap(), None, "{}", self.log());
    }

    pub fn terminate(&self) {
        kill(Pid::from_raw(self.process.id() as i32), Signal::SIGTERM).unwrap();
    }

    pub fn wait(&mut self) -> ExitStatus {
        self.process.wait().unwrap()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.wait();
        if std::thread::panicking() {
            self.log().lines().filter(|line| !line.contains("INFO")).take(20).for_each(|line| eprintln!("{line}"));
        }
    }
}
