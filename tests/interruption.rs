//! Learning that is interrupted, killed, slow, or done by several commands at once.

use std::process::Child;
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::home::{Home, eventually, git, succeeded};
use crate::support::model_service::ModelService;
use crate::support::played::{self, is_reading};
use crate::support::superuser::Superuser;
use crate::support::talk::deploys;

const CONVERSATIONS: usize = 40;

/// Learning is under way, with some conversations read and others being read.
fn half_way() -> (Home, ModelService, Child, String) {
    let service = ModelService::start(|request| played::analyst(request).after(Duration::from_millis(400)));
    let home = Home::with_model(&service);
    let input = home.input(&deploys(0..CONVERSATIONS, &[]));
    let learning = home.command(&["learn", &input]).spawn().unwrap();
    eventually("reading is under way", || service.requests().len() > 10);
    (home, service, learning, input)
}

fn assert_learned_once(home: &Home) {
    let counts = ["evolution_trajectories WHERE status = 'done'", "atoms", "skill_trajectory_links"]
        .map(|rows| home.count(rows));
    assert_eq!((counts, home.count("skill_versions")), ([CONVERSATIONS as i64; 3], 1));
    assert_eq!(git(&home.repositories()[0], &["show", "main:SKILL.md"]), home.skill_text());
    eventually("the server stops", || !home.path().join("postgres/data/postmaster.pid").exists());
}

#[test]
fn after_kill_9_the_same_command_finishes_the_work() {
    let (home, _service, mut learning, input) = half_way();
    learning.kill().unwrap();
    learning.wait().unwrap();
    home.run(&["learn", &input]);
    assert_learned_once(&home);
}

#[test]
fn ctrl_c_hands_the_jobs_back_and_says_how_to_go_on() {
    let (home, _service, learning, input) = half_way();
    kill(Pid::from_raw(learning.id() as i32), Signal::SIGINT).unwrap();
    let output = learning.wait_with_output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("Nothing is lost"));
    assert_eq!(home.count("apalis.jobs WHERE status IN ('Queued', 'Running')"), 0);
    home.run(&["learn", &input]);
    assert_learned_once(&home);
}

#[test]
fn several_commands_share_one_home() {
    let (home, service, first, input) = half_way();
    let second = home.command(&["learn", &input]).spawn().unwrap();
    home.run(&["trajectories", "list"]);
    for learning in [first, second] {
        succeeded(learning.wait_with_output().unwrap());
    }
    assert_eq!(service.requests().iter().filter(|request| is_reading(request)).count(), CONVERSATIONS);
    assert_learned_once(&home);
}

#[test]
fn workers_outlive_the_loss_of_their_connections() {
    let (home, _service, learning, _) = half_way();
    let cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'skillmill'";
    Superuser::of(&home).run("postgres", cut).unwrap();
    succeeded(learning.wait_with_output().unwrap());
    assert_learned_once(&home);
}

#[test]
fn jobs_that_outlast_the_orphan_timeout_run_once() {
    let service = ModelService::start(|request| {
        let is_slow = (0..8).any(|round| request.user().contains(&format!("round {round}.")));
        played::analyst(request).after(Duration::from_secs(if is_reading(request) && is_slow { 13 } else { 0 }))
    });
    let home = Home::with_model(&service);
    let input = home.input(&deploys(0..12, &[]));
    let first = home.command(&["learn", &input]).spawn().unwrap();
    eventually("every slot is busy", || service.requests().len() >= 8);
    home.run(&["learn"]);
    succeeded(first.wait_with_output().unwrap());
    assert_eq!(service.requests().iter().filter(|request| is_reading(request)).count(), 12);
}

#[test]
fn a_job_that_keeps_killing_its_worker_ends_as_failed() {
    let service = ModelService::start(played::analyst);
    let home = Home::with_model(&service);
    home.run(&["ingest", &home.input(&deploys(0..1, &[]))]);
    // Orphaning raises the count without looking at the cap. This does the same, once `learn` has reset it.
    let orphan = "CREATE FUNCTION orphan() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.attempts := 4; RETURN NEW; END'; \
        CREATE TRIGGER orphan BEFORE UPDATE ON apalis.jobs FOR EACH ROW WHEN (NEW.status = 'Queued') EXECUTE FUNCTION orphan()";
    Superuser::of(&home).run("skillmill", orphan).unwrap();
    assert!(home.fail(1, &["learn"]).contains("its worker stopped each time"));
    assert!(service.requests().is_empty());
}
