//! A chat model and an embedder that go wrong in every way, until the weather calms.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::users::CHORES;
use crate::support::dice::Dice;
use crate::support::model_service::{Reply, Request};
use crate::support::played;

pub const TIMEOUT_SECONDS: u64 = 2;

pub struct Weather {
    seed: u64,
    is_calm: AtomicBool,
    outage_ends: Mutex<Instant>,
    calls_in_outages: AtomicUsize,
}

impl Weather {
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            is_calm: AtomicBool::new(false),
            outage_ends: Mutex::new(Instant::now()),
            calls_in_outages: 0.into(),
        }
    }

    pub fn calm(&self) {
        self.is_calm.store(true, SeqCst);
    }

    pub fn begin_outage(&self, length: Duration) {
        *self.outage_ends.lock().unwrap() = Instant::now() + length;
    }

    pub fn calls_in_outages(&self) -> usize {
        self.calls_in_outages.load(SeqCst)
    }

    /// From 0 to 99, and nothing once it is calm.
    fn throw(&self, request: &Request) -> Option<usize> {
        (!self.is_calm.load(SeqCst)).then(|| Dice(self.seed << 32 | request.index as u64).below(100))
    }

    /// One reply in five is bad.
    pub fn chat(&self, request: &Request) -> Reply {
        let answer = answer(request).to_string();
        let half = answer[..answer.floor_char_boundary(answer.len() / 2)].to_owned();
        match self.throw(request) {
            Some(_) if Instant::now() < *self.outage_ends.lock().unwrap() => {
                self.calls_in_outages.fetch_add(1, SeqCst);
                server_error()
            }
            Some(0..2) => Reply::Content(answer).after(Duration::from_secs(TIMEOUT_SECONDS + 1)),
            Some(wait @ 2..6) => Reply::error(429, "rate_limit", "").with_header("retry-after", u8::from(wait == 2)),
            Some(6..10) => server_error(),
            Some(10..13) => Reply::CutOff(half),
            Some(13..15) => Reply::Dropped(half.into_bytes()),
            Some(15..17) => Reply::content("<think>Let me see {"),
            Some(17..19) => Reply::content(json!({"atoms": [{"start": "\u{0}"}], "edits": 7, "skill": -1e99})),
            Some(19) => Reply::status(200, "<html>Bad gateway</html>"),
            _ => Reply::Content(answer).after(Duration::from_millis(50)),
        }
    }

    pub fn embeddings(&self, request: &Request) -> Reply {
        match self.throw(request) {
            Some(0..3) => server_error(),
            Some(3) => Reply::Embeddings(Vec::new()),
            _ => played::embeddings(request, 256),
        }
    }
}

fn server_error() -> Reply {
    Reply::error(500, "server_error", "").with_header("retry-after", 0)
}

/// The played analyst, which knows only one chore, taught the others.
fn answer(request: &Request) -> Value {
    let mut answer = played::answer(request);
    let Some([chore, ..]) = CHORES.iter().find(|[_, command, _]| request.user().contains(command)) else {
        return answer;
    };
    if played::is_reading(request) {
        let atom = &mut answer["atoms"][0];
        (atom["intent"], atom["summary"], atom["tags"]) = (json!(chore), json!(request.user()), json!([chore]));
    } else if played::is_drafting(request) {
        (answer["name"], answer["title"], answer["description"]) = (json!(chore), json!(chore), json!(chore));
    }
    answer
}
