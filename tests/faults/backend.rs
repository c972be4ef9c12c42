//! A platform's backend, which sends a request again until the server has answered it.

use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::runtime::Runtime;

use super::site::Site;

pub struct Backend<'a> {
    site: &'a Site,
    client: reqwest::Client,
    runtime: Runtime,
}

impl<'a> Backend<'a> {
    pub fn new(site: &'a Site) -> Self {
        let client = skillmill::models::client_builder().no_proxy().timeout(Duration::from_secs(60)).build().unwrap();
        Self { site, client, runtime: Runtime::new().unwrap() }
    }

    /// The status, which is below 500, and the body.
    pub fn send(&self, user: &str, method: &str, path: &str, body: &Value) -> (u16, Value) {
        let start = Instant::now();
        loop {
            let request =
                self.client.request(method.parse().unwrap(), format!("{}{path}", self.site.url.lock().unwrap()));
            let request = request.bearer_auth(&self.site.token).header("X-User-Id", user).json(body);
            let answer = self.runtime.block_on(async {
                let response = request.send().await?;
                reqwest::Result::Ok((response.status().as_u16(), response.json::<Value>().await?))
            });
            match answer {
                Ok((status, body)) if status < 500 => return (status, body),
                // A fault from outside is never the server's own error.
                Ok((500, _)) => panic!("{method} {path} gave 500: {:?}", self.last_failure()),
                other => assert!(start.elapsed().as_secs() < 120, "{method} {path} is never answered: {other:?}"),
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn last_failure(&self) -> Option<String> {
        self.site.logs().lines().filter(|line| line.contains("a request failed")).max().map(str::to_owned)
    }
}
