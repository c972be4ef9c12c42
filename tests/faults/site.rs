//! What is on trial: a database, a machine with the server and three workers, and a machine that is mostly off.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::services::{TIMEOUT_SECONDS, Weather};
use crate::support::home::Home;
use crate::support::worker::{Platform, Worker};

pub struct Site {
    /// The server comes first.
    pub processes: Mutex<Vec<Worker>>,
    pub url: Mutex<String>,
    pub token: String,
    pub weather: Arc<Weather>,
    pub machine: Home,
    pub spare_machine: Home,
    pub platform: Platform,
}

impl Site {
    pub fn open(seed: u64) -> Self {
        let limits = "limits: {requests_per_minute: 100000, tokens_per_minute: 1000000000}";
        let config = format!(
            "model: {{timeout_seconds: {TIMEOUT_SECONDS}, {limits}}}\nembedding: {{{limits}}}\n\
            server: {{requests_per_minute: 100000}}\nsecret_key: the-same-in-every-process-of-the-trial\n"
        );
        let weather = Arc::new(Weather::new(seed));
        let (for_chat, for_embeddings) = (weather.clone(), weather.clone());
        let platform = Platform::with_embedder(
            &config,
            move |request| for_chat.chat(request),
            move |request| for_embeddings.embeddings(request),
        );
        let (mut machine, spare_machine) = (platform.machine(), platform.machine());
        machine.obeys_permissions = true;
        platform.superuser.open_socket();
        let token = machine.run(&["tokens", "create", "--role", "admin"]).trim().to_owned();
        let (server, url) = Worker::serve(&machine);
        let processes = [server].into_iter().chain((0..3).map(|_| Worker::start(&machine))).collect();
        Self {
            processes: Mutex::new(processes),
            url: Mutex::new(url),
            token,
            weather,
            machine,
            spare_machine,
            platform,
        }
    }

    /// The first column of each row, across all users.
    pub fn texts(&self, query: &str) -> Vec<String> {
        self.platform.superuser.texts(query).unwrap_or_else(|error| panic!("{query}: {error}"))
    }

    /// Users who outran the workers would leave all drafts and trials for the calm at the end.
    pub fn let_learning_catch_up(&self, backlog: usize) {
        let unread = "SELECT id::text FROM evolution_trajectories WHERE processed_at IS NULL AND reason IS NULL";
        if self.platform.superuser.texts(unread).is_ok_and(|rows| rows.len() > backlog) {
            std::thread::sleep(Duration::from_millis(250));
        }
    }

    pub fn logs(&self) -> String {
        let files = self.machine.beside("").read_dir().unwrap().map(|entry| entry.unwrap().path());
        files.filter(|path| path.is_file()).map(|path| std::fs::read_to_string(path).unwrap()).collect()
    }
}
