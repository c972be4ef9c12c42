//! Limits, budgets and paused keys, which hold for all workers together.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;

use crate::support::home::eventually;
use crate::support::model_service::{ModelService, Reply};
use crate::support::played;
use crate::support::server::Server;
use crate::support::talk::{deploy, deploys};
use crate::support::worker::{Platform, Worker};

const LEARNED: &str = "evolution_trajectories WHERE status = 'done'";
const SPENT_ATTEMPTS: &str = "operations.jobs WHERE attempts > CASE state WHEN 'done' THEN 1 ELSE 0 END";

#[test]
fn three_workers_keep_one_rate_limit_as_the_provider_counts_it() {
    let (running, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let platform = Platform::new("model: {limits: {requests_per_minute: 10, concurrency: 2}}", {
        let most = most.clone();
        move |request| {
            most.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
            std::thread::sleep(Duration::from_millis(100));
            running.fetch_sub(1, SeqCst);
            played::analyst(request)
        }
    });
    let machines = [(); 3].map(|()| platform.machine());
    for user in ["a", "b", "c"] {
        platform.ingest(user, &deploys(0..10, &[]));
    }
    let _workers = machines.each_ref().map(Worker::start);
    for minute in 1..=2 {
        eventually("all wait for the next minute", || {
            platform.count(
                "operations.jobs WHERE kind = 'read' AND state = 'waiting' AND waits_for LIKE '%requests a minute%'",
            ) == 30 - 10 * minute
        });
        assert_eq!(platform.model.requests().len() as i64, 10 * minute);
        platform.change("UPDATE model_calls SET ended_at = ended_at - interval '1 minute'; DELETE FROM job_holds");
    }
    assert_eq!((most.load(SeqCst), platform.count(SPENT_ATTEMPTS)), (2, 0));
}

#[test]
fn tokens_a_minute_are_limited_too() {
    let platform = Platform::new("model: {limits: {tokens_per_minute: 100}}", played::analyst);
    let _worker = Worker::start(&platform.home);
    platform.ingest("me", &deploys(0..3, &[]));
    platform.wait_for(2, "operations.jobs WHERE waits_for LIKE '%tokens a minute%'");
    assert_eq!(platform.model.requests().len(), 1);
}

#[test]
fn budgets_hold_work_for_the_day_and_prices_give_the_cost() {
    let config = |user: u32, all: u32| {
        format!(
            "budgets: {{user_tokens_per_day: {user}, tokens_per_day: {all}}}\nmodel: {{limits: {{concurrency: 1}}}}\n\
            prices: {{played: {{prompt: 1000, cached: 100, completion: 2000}}}}"
        )
    };
    let platform = Platform::new(&config(240, 10_000), played::analyst);
    let home = &platform.home;
    home.run(&["learn", &home.input(&deploys(0..1, &[]))]);
    home.fail(1, &["learn", &home.input(&deploys(1..2, &[]))]);
    assert!(home.fail(1, &["learn", &home.input(&deploys(2..5, &[]))]).contains("budgets.user_tokens_per_day"));
    home.run(&["--user", "another", "learn", &home.input(&deploys(0..1, &[]))]);
    home.file("home/config.yaml", config(10_000, 360));
    assert!(home.fail(1, &["learn"]).contains("budgets.tokens_per_day"));
    assert_eq!((platform.model.requests().len(), platform.count(SPENT_ATTEMPTS)), (3, 0));
    let read =
        home.list(&["usage", "--by", "stage", "--user", "me"]).into_iter().find(|row| row["key"] == "read").unwrap();
    assert_eq!(json!([read["calls"], read["cost"]]), json!([2, 0.208]));
    let total = |by, figure: &str| -> f64 {
        home.list(&["usage", "--by", by]).iter().filter_map(|row| row[figure].as_f64()).sum()
    };
    for figure in ["calls", "prompt_tokens", "cached_tokens", "completion_tokens", "cost", "unpriced_tokens"] {
        let of_calls = total("user", figure);
        assert!(["day", "stage", "model"].iter().all(|by| (total(by, figure) - of_calls).abs() < 1e-9), "{figure}");
    }

    platform.change("UPDATE operations.accounts SET day = day - 1");
    home.fail(1, &["learn"]);
    assert_eq!(platform.model.requests().len(), 6);
}

#[test]
fn a_refused_key_is_paused_and_probed_once_while_other_keys_go_on() {
    let accepts = Arc::new(AtomicBool::new(false));
    let provider = ModelService::start(|request| match request.header("authorization") {
        Some("Bearer hanging") => played::analyst(request).after(Duration::from_secs(600)),
        _ => played::analyst(request),
    });
    let config = format!(
        "operator_pays: true\nsecret_key: {}\nproviders: {{own: {{url: '{}', name: own}}}}\n",
        "s".repeat(32),
        provider.url()
    );
    let platform = Platform::new(&config, {
        let accepts = accepts.clone();
        move |request| if accepts.load(SeqCst) { played::analyst(request) } else { Reply::error(402, "broke", "") }
    });
    let server = Server::start(&platform.home);
    for user in ["working", "hanging"] {
        server.acting_for(user).call("PUT", "/model-key", json!({"provider": "own", "key": user}));
    }
    platform.ingest("hanging", &deploys(0..40, &[]));
    platform.ingest("me", &deploys(0..20, &[]));
    let paused = "operations.jobs WHERE waits_for LIKE 'the key is paused%402%'";
    platform.wait_for(20, paused);
    server.acting_for("working").learn(&[deploy(0, &[])]);
    let refused = platform.model.requests().len();
    assert!(refused <= 8 && server.log().contains("the key is paused") && platform.count(LEARNED) == 1);

    let ten_minutes_pass =
        "UPDATE operations.accounts SET paused_until = now() WHERE paused_until > now(); DELETE FROM job_holds";
    platform.change(ten_minutes_pass);
    platform.wait_for(20, paused);
    assert_eq!(platform.model.requests().len(), refused + 1);
    accepts.store(true, SeqCst);
    platform.change(ten_minutes_pass);
    platform.wait_for(21, LEARNED);
    assert_eq!(platform.count(SPENT_ATTEMPTS), 0);
}

#[test]
fn an_import_does_not_delay_another_users_conversation() {
    let platform = Platform::new("", |request| played::analyst(request).after(Duration::from_millis(100)));
    platform.ingest("importer", &deploys(0..400, &[]));
    let _worker = Worker::start(&platform.home);
    eventually("the import is under way", || platform.readings().len() > 20);
    platform.home.run(&["jobs", "pause", "read"]);
    platform.wait_for(0, "operations.jobs WHERE kind = 'read' AND state = 'running'");
    platform.ingest("other", &[deploy(9999, &[])]);
    let before = platform.readings().len();
    platform.home.run(&["jobs", "resume"]);
    platform.wait_for(1, &format!("{LEARNED} AND conversation_id = 'deploy-9999'"));
    let place = platform.readings().iter().position(|text| text.contains("round 9999.")).unwrap();
    assert!(place - before <= 8, "{place} after {before}");
}
