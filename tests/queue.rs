//! The admin queue, and workers that are stopped, killed or lose their database.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::support::home::eventually;
use crate::support::model_service::Reply;
use crate::support::played;
use crate::support::server::Server;
use crate::support::talk::deploys;
use crate::support::worker::{Platform, Worker};

const LEARNED: &str = "evolution_trajectories WHERE status = 'done'";

/// The provider is down until the switch is set.
fn with_outage() -> (Platform, Arc<AtomicBool>) {
    let is_up = Arc::new(AtomicBool::new(false));
    let seen = is_up.clone();
    let down = || Reply::error(503, "overloaded", "").with_header("retry-after", 0);
    (Platform::new("", move |request| if seen.load(SeqCst) { played::analyst(request) } else { down() }), is_up)
}

#[test]
fn an_outage_and_then_a_retry_end_with_every_conversation_done() {
    let (platform, is_up) = with_outage();
    let (home, machine) = (&platform.home, platform.machine());
    let _workers = [home, &machine].map(Worker::start);
    platform.ingest("me", &deploys(0..4, &[]));
    platform.ingest("another", &deploys(0..3, &[]));
    platform.wait_for(7, "operations.jobs WHERE state = 'failed'");
    let failed = home.list(&["jobs", "list", "--state", "failed", "--kind", "read", "--user", "another"]);
    let job = home.json(&["jobs", "show", failed[0]["id"].as_str().unwrap()]);
    assert!(failed.len() == 3 && job["attempts"] == 4 && job["last_error"].as_str().unwrap().contains("503"), "{job}");
    assert!(home.fail(1, &["jobs", "retry", "--kind", "raed"]).contains("there is no queue"));

    is_up.store(true, SeqCst);
    let id = job["id"].as_str().unwrap();
    home.run(&["jobs", "cancel", id]);
    assert_eq!(home.json(&["jobs", "retry", "--all"])["jobs"], 6);
    platform.wait_for(6, LEARNED);
    home.run(&["--user", "another", "learn"]);
    assert_eq!(home.json(&["jobs", "show", id])["state"], "cancelled");
    home.run(&["jobs", "retry", id]);
    platform.wait_for(7, LEARNED);
    assert!(home.fail(1, &["jobs", "cancel", id]).contains("the job is done"));
}

#[test]
fn a_night_reports_an_outage_and_the_next_makes_up_for_it() {
    let (platform, is_up) = with_outage();
    platform.ingest("me", &deploys(0..2, &[]));
    let failed = platform.home.command(&["nightly"]).output().unwrap();
    assert!(
        failed.status.code() == Some(1) && String::from_utf8_lossy(&failed.stdout).contains("2 read jobs"),
        "{failed:?}"
    );
    is_up.store(true, SeqCst);
    assert_eq!(platform.home.json(&["nightly"])["report"]["conversations_learned"], 2);
}

#[test]
fn an_admin_steers_the_queue_over_http() {
    let platform = Platform::new("", played::analyst);
    let server = Server::start(&platform.home);
    let (user, mut admin) = (server.acting_for("me"), server.acting_for("me"));
    (admin.token, admin.user) = (Some(platform.home.run(&["tokens", "create", "--role", "admin"]).trim().into()), None);
    admin.post("/admin/queues/read/pause");
    deploys(0..3, &[]).iter().for_each(|conversation| drop(user.submit(conversation)));
    assert!(platform.home.fail(1, &["learn"]).contains("the read queue is paused"));
    let page = admin.get("/admin/jobs?state=waiting&user=me&limit=2");
    assert_eq!(admin.items(&format!("/admin/jobs?cursor={}", page["next_cursor"].as_str().unwrap())).len(), 1);
    assert_eq!(page["items"][0]["waits_for"], "its queue is paused");
    let metrics = admin.get("/metrics");
    assert!(metrics.as_str().unwrap().contains(r#"skillmill_jobs{kind="read",state="waiting"} 3"#), "{metrics}");
    assert_eq!((user.status("GET", "/metrics", Value::Null), user.status("GET", "/readyz", Value::Null)), (403, 200));

    assert_eq!(admin.status("POST", "/admin/jobs/cancel", json!({"users": "me"})), 422);
    assert_eq!(admin.call("POST", "/admin/jobs/cancel", json!({"user": "me"}))["jobs"], 3);
    admin.post("/admin/queues/read/resume");
    assert_eq!(admin.call("POST", "/admin/jobs/retry", json!({"state": "cancelled"}))["jobs"], 3);
    platform.wait_for(3, LEARNED);
    assert_eq!(admin.items("/admin/usage?by=user")[0]["key"], "me");
    assert_eq!(admin.call("DELETE", "/admin/users/me", Value::Null)["conversations"], 3);
}

#[test]
fn sigterm_drains_and_a_killed_workers_jobs_run_elsewhere() {
    let platform = Platform::new("", |request| {
        played::analyst(request).after(Duration::from_secs(if played::is_reading(request) { 3 } else { 0 }))
    });
    platform.ingest("me", &deploys(0..20, &[]));
    let mut worker = Worker::start(&platform.home);
    eventually("every slot is busy", || platform.readings().len() == 8);
    worker.terminate();
    assert!(worker.wait().success());
    assert_eq!([platform.count("atoms"), platform.count("operations.jobs WHERE state = 'running'")], [8, 0]);

    let doomed = Worker::start(&platform.home);
    eventually("every slot is busy again", || platform.readings().len() == 16);
    drop(doomed);
    let machine = platform.machine();
    let _worker = Worker::start(&machine);
    platform.wait_for(20, LEARNED);
    assert_eq!([platform.count("atoms"), platform.count("model_calls WHERE stage = 'read'")], [20, 28]);
}

#[test]
fn a_worker_outlives_a_restart_of_the_database_and_stops_at_a_newer_schema() {
    let platform = Platform::new("", |request| played::analyst(request).after(Duration::from_millis(300)));
    platform.ingest("me", &deploys(0..30, &[]));
    let mut worker = Worker::start(&platform.home);
    eventually("reading is under way", || platform.readings().len() > 8);
    let pid = std::fs::read_to_string(platform.superuser.server.data_folder().join("postmaster.pid")).unwrap();
    kill(Pid::from_raw(pid.lines().next().unwrap().parse().unwrap()), Signal::SIGQUIT).unwrap();
    eventually("the database is back", || worker.log().contains("upkeep works again"));
    platform.wait_for(30, LEARNED);

    platform.change("INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time) VALUES (9999, '', true, '', 0)");
    assert!(worker.wait().code() == Some(1) && worker.log().contains("Upgrade skillmill"));
}

#[test]
fn conversations_follow_the_job_that_would_embed_them() {
    let platform = Platform::new("", played::analyst);
    let home = &platform.home;
    home.run(&["jobs", "pause", "index"]);
    home.fail(1, &["learn", &home.input(&deploys(0..3, &[]))]);
    home.run(&["jobs", "cancel", "--all", "--kind", "index"]);
    assert_eq!(platform.count("evolution_trajectories WHERE status = 'error'"), 3);
    home.run(&["jobs", "retry", "--all", "--state", "cancelled"]);
    assert_eq!(platform.count("evolution_trajectories WHERE status = 'split_done'"), 3);
    home.run(&["jobs", "resume"]);
    home.run(&["learn"]);
    assert_eq!(platform.count("evolution_trajectories WHERE status = 'done'"), 3);
    // No atom has this as a word, so the sketches cannot find it.
    assert_eq!(home.list(&["atoms", "search", "ebsit"]).len(), 3);
}

#[test]
fn a_job_whose_end_the_database_lost_runs_again_though_its_worker_lives() {
    let platform = Platform::new("", played::analyst);
    let _worker = Worker::start(&platform.home);
    platform.ingest("me", &deploys(0..1, &[]));
    let done = "apalis.jobs WHERE job_type = 'read' AND status = 'Done'";
    platform.wait_for(1, done);
    platform.change("UPDATE apalis.jobs SET status = 'Running' WHERE job_type = 'read'");
    platform.wait_for(1, done);
    assert_eq!(platform.readings().len(), 1);
}
