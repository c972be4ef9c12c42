//! A running `skillmill serve`, and callers of its API.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::home::{Home, eventually};

pub struct Server<'a> {
    pub home: &'a Home,
    pub url: String,
    pub service_token: String,
    /// The link that `serve` printed.
    pub sign_in_url: String,
    process: Child,
    log: String,
    client: reqwest::Client,
    runtime: Runtime,
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

#[derive(Clone)]
pub struct Caller<'a> {
    server: &'a Server<'a>,
    pub token: Option<String>,
    pub user: Option<String>,
    pub headers: Vec<(&'static str, String)>,
}

impl<'a> Server<'a> {
    /// Tests poll far more often than a user would, so they raise the rate limit unless they bring settings.
    pub fn start(home: &'a Home) -> Self {
        let mut config = std::fs::read_to_string(home.path().join("config.yaml")).unwrap_or_default();
        if !config.contains("server:") {
            config += "server: {requests_per_minute: 100000}\n";
        }
        home.file("home/config.yaml", config);
        let service_token = home.run(&["tokens", "create", "--role", "service"]).trim().to_owned();
        let log = home.file("server.log", "");
        let mut command = home.command(&["--json", "serve", "--listen", "127.0.0.1:0"]);
        let mut process = command.stderr(Stdio::from(std::fs::File::create(&log).unwrap())).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let line = line.unwrap_or_else(|| panic!("{}", std::fs::read_to_string(&log).unwrap())).unwrap();
        let printed: Value = serde_json::from_str(&line).unwrap();
        let [url, sign_in_url] = ["url", "sign_in_url"].map(|key| printed[key].as_str().unwrap().to_owned());
        let client = skillmill::models::client_builder().no_proxy().build().unwrap();
        Self { home, url, service_token, sign_in_url, process, log, client, runtime: Runtime::new().unwrap() }
    }

    /// The platform's backend, acting for `user`.
    pub fn acting_for(&self, user: &str) -> Caller<'_> {
        Caller { server: self, token: Some(self.service_token.clone()), user: Some(user.into()), headers: Vec::new() }
    }

    /// The cockpit's page, before it has signed in.
    pub fn browser(&self) -> Caller<'_> {
        Caller { server: self, token: None, user: None, headers: vec![("X-Skillmill-Cockpit", "1".into())] }
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

impl Caller<'_> {
    pub fn send(&self, method: &str, path: &str, body: impl Into<Vec<u8>>) -> Response {
        let mut request =
            self.server.client.request(method.parse().unwrap(), format!("{}{path}", self.server.url)).body(body.into());
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        if let Some(user) = &self.user {
            request = request.header("X-User-Id", HeaderValue::from_bytes(user.as_bytes()).unwrap());
        }
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        self.server.runtime.block_on(async {
            let response = request.send().await.unwrap();
            Response {
                status: response.status().as_u16(),
                headers: response.headers().clone(),
                body: response.text().await.map(|text| serde_json::from_str(&text).unwrap_or(text.into())).unwrap(),
            }
        })
    }

    pub fn status(&self, method: &str, path: &str, body: Value) -> u16 {
        self.send(method, path, body.to_string()).status
    }

    /// The body of a call that must succeed.
    pub fn call(&self, method: &str, path: &str, body: Value) -> Value {
        let response = self.send(method, path, body.to_string());
        assert!(response.status < 300, "{method} {path}: {response:?}\n{}", self.server.log());
        response.body
    }

    pub fn get(&self, path: &str) -> Value {
        self.call("GET", path, Value::Null)
    }

    pub fn post(&self, path: &str) -> Value {
        self.call("POST", path, Value::Null)
    }

    pub fn items(&self, path: &str) -> Vec<Value> {
        serde_json::from_value(self.get(path)["items"].take()).unwrap()
    }

    pub fn recall(&self, conversation: &str, text: &str) -> Value {
        self.call("POST", "/recall", json!({"conversation_id": conversation, "text": text}))
    }

    pub fn submit(&self, conversation: &Value) -> Value {
        self.call(
            "POST",
            "/trajectory/submit",
            json!({"conversation_id": conversation["id"], "messages": conversation["messages"], "ended": true}),
        )
    }

    pub fn learn(&self, conversations: &[Value]) {
        conversations.iter().for_each(|conversation| drop(self.submit(conversation)));
        self.settle();
    }

    /// Waits until the user's jobs that are due have run.
    pub fn settle(&self) {
        let due = "SELECT FROM operations.jobs WHERE status <> 'Done' AND run_at < now() + interval '30 seconds'";
        let arguments = ["--user", self.user.as_deref().unwrap(), "sql", &format!("SELECT count(*) FROM ({due}) due")];
        eventually("the jobs are done", || self.server.home.json(&arguments)[0]["count"] == 0);
    }
}
