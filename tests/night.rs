//! The schedule, the off-peak window, the batch, and undoing a bad night.

use std::time::Duration;

use serde_json::json;

use crate::support::played;
use crate::support::talk::{PURGE, RECIPE, deploys, talk};
use crate::support::worker::{Platform, Worker};

const LEARNED: &str = "evolution_trajectories WHERE status = 'done'";

#[test]
fn three_workers_catch_up_with_missed_ticks_once_and_learn_only_in_the_window() {
    let platform =
        Platform::new("night: {hold: true, schedule: '0 0 29 2 *', time_zone: Asia/Shanghai}", played::analyst);
    let machines = [(); 3].map(|()| platform.machine());
    let workers = machines.each_ref().map(Worker::start);
    platform.ingest("me", &deploys(0..4, &[]));
    platform.wait_for(3, "apalis.workers WHERE worker_type = 'read' AND last_seen > (SELECT max(created_at) FROM evolution_trajectories) + interval '1 second'");
    assert_eq!((platform.readings().len(), platform.count("operations.nights")), (0, 0));
    assert_eq!(platform.home.list(&["jobs", "list", "--kind", "read"])[0]["waits_for"], "the night (night.hold)");

    platform.change("UPDATE operations.schedules SET last_tick = now() - interval '20 years'");
    platform.wait_for(1, "operations.nights WHERE phase = 'finished'");
    let nights = platform.home.list(&["nightly", "--list"]);
    let report = &nights[0]["report"];
    assert!(nights.len() == 1 && nights[0]["tick"].as_str().unwrap().ends_with("-02-28T16:00:00Z"), "{nights:?}");
    assert_eq!(
        json!([report["conversations_learned"], report["skill_events"], report["snapshots"], report["calls"]]),
        json!([4, {"created": 1}, 1, platform.count("model_calls")])
    );
    let logs = workers.each_ref().map(Worker::log).concat();
    assert_eq!((logs.matches("the night begins").count(), platform.readings().len()), (1, 4));
    assert!(
        !logs.contains("website") && logs.lines().all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok())
    );
}

#[test]
fn nightly_leaves_the_jobs_to_a_running_worker_and_takes_over_from_a_dead_one() {
    const READERS: &str = "apalis.workers WHERE worker_type = 'read'";
    let platform = Platform::new("night: {hold: true}", played::analyst);
    let learned = || platform.home.json(&["nightly"])["report"]["conversations_learned"].take();
    let worker = Worker::start(&platform.home);
    platform.wait_for(1, "apalis.workers WHERE worker_type = 'night'");
    platform.ingest("me", &deploys(0..2, &[]));
    assert_eq!((learned(), platform.count(READERS)), (json!(2), 1));

    platform.ingest("me", &deploys(2..5, &[]));
    drop(worker);
    assert_eq!(learned(), 3);
}

#[test]
fn what_does_not_fit_the_window_goes_first_the_next_night() {
    let config = "night: {hold: true, window_hours: 0.0003}\nmodel: {limits: {concurrency: 2}}";
    let platform = Platform::new(config, |request| played::analyst(request).after(Duration::from_millis(200)));
    platform.ingest("early", &deploys(0..50, &[]));
    let first = platform.home.json(&["nightly"]);
    let left = first["report"]["conversations_left"].as_i64().unwrap();
    assert!(left > 20, "{first}");

    platform.ingest("late", &deploys(100..120, &[]));
    platform.home.file("home/config.yaml", "night: {hold: true}");
    assert_eq!(platform.home.json(&["nightly"])["report"]["conversations_left"], 0);
    let is_late = |text: &String| (100..120).any(|round| text.contains(&format!("round {round}.")));
    let late_among_first = platform.readings()[..42].iter().filter(|text| is_late(text)).count();
    assert_eq!((late_among_first, platform.count(LEARNED)), (1, 70));
}

#[test]
fn the_batch_tidies_up_and_touches_only_users_with_something_to_do() {
    let platform = Platform::new("", played::analyst);
    let home = &platform.home;
    for user in ["me", "idle", "deleter", "quiet"] {
        platform.ingest(user, &deploys(0..2, &[]));
    }
    assert_eq!(home.json(&["nightly"])["report"]["snapshots"], 4);
    home.learn(&deploys(2..4, PURGE));
    home.run(&["--user", "deleter", "skills", "delete", "deploy-website"]);
    let of = |user: &str| format!("user_id = (SELECT user_id FROM user_evolution_config WHERE external_id = '{user}')");
    platform.change(&format!(
        "UPDATE skill_trials SET started_at = now() - interval '15 days'; \
        UPDATE user_skills SET deleted_at = deleted_at - interval '31 days'; \
        UPDATE skill_versions SET created_at = now() - interval '31 days' WHERE {}; \
        UPDATE apalis.jobs SET done_at = now() - interval '8 days' WHERE status = 'Done'",
        of("idle")
    ));

    let report = home.json(&["nightly"])["report"].take();
    let figures = ["skill_events", "skills_marked_idle", "skills_purged"].map(|name| report[name].clone());
    assert_eq!(figures, [json!({"discarded": 1}), json!(1), json!(1)]);
    assert!(report["jobs_cleared"].as_i64() > Some(8));
    assert_eq!(platform.count(&format!("operations.jobs WHERE {}", of("quiet"))), 0);
    assert_eq!((platform.count(&format!("skill_versions WHERE {}", of("deleter"))), home.repositories().len()), (0, 3));
    assert!(home.run(&["--user", "idle", "skills", "list"]).contains("main, idle"));

    home.run(&["--user", "idle", "recall", "--conversation", "new", "Please deploy the website to staging"]);
    platform.ingest("deleter", &deploys(2..6, &[]));
    let report = home.json(&["nightly"])["report"].take();
    assert_eq!(json!([report["skill_events"], report["snapshots"]]), json!([{}, 0]));
    assert_eq!(platform.count("user_skills WHERE idle_since IS NOT NULL"), 0);
}

#[test]
fn the_batch_merges_twins_and_a_rollback_parts_them_for_good() {
    let platform = Platform::new("", played::analyst);
    let home = &platform.home;
    home.learn(&deploys(0..3, &[]));
    platform.change("UPDATE user_skills SET space = NULL; UPDATE atoms SET space = NULL");
    home.learn(&deploys(3..6, &[]));
    platform.change(
        "UPDATE atoms SET space = (SELECT max(space) FROM atoms); UPDATE user_skills SET space = (SELECT max(space) FROM atoms)",
    );
    assert_eq!(home.served().len(), 2);
    let before = chrono::Utc::now().to_rfc3339();
    assert_eq!(home.json(&["nightly"])["report"]["skill_events"]["merged"], 1);
    assert_eq!(home.served().len(), 1);

    assert_eq!(home.json(&["skills", "rollback", "--all", "--to", &before])["unmerged"].as_array().unwrap().len(), 1);
    home.run(&["nightly"]);
    assert_eq!(home.served().len(), 2);

    for round in 0..6 {
        home.run(&["trajectories", "forget", &format!("deploy-{round}")]);
    }
    assert_eq!((home.count("user_skills"), home.repositories().len()), (0, 0));
}

#[test]
fn a_bad_night_is_undone_as_new_versions() {
    let platform = Platform::new("", |request| {
        let mut answer = played::answer(request);
        if request.user().contains("lentil") && played::is_reading(request) {
            answer["atoms"][0]["intent"] = json!("cook lentil soup");
            answer["atoms"][0]["summary"] = json!("Soup with carrots.");
            answer["atoms"][0]["tags"] = json!(["soup"]);
        } else if request.user().contains("lentil") {
            answer["name"] = json!("cook-soup");
            answer["title"] = json!("Cook lentil soup");
            answer["description"] = json!("Cooks lentil soup with carrots.");
        }
        crate::support::model_service::Reply::content(answer)
    });
    let home = &platform.home;
    platform.ingest("me", &deploys(0..2, &[]));
    home.run(&["nightly"]);
    let good = home.skill_text();
    home.learn(&deploys(2..4, PURGE));
    home.run(&["skills", "promote", "deploy-website"]);
    let soup = |id: &str| {
        talk(
            id,
            &[&format!("{} Make it {id}.", RECIPE[0]), "run: make lentils", "tool: ok", RECIPE[1], "user: Thanks."],
        )
    };
    platform.ingest("me", &["great", "lovely"].map(soup));
    home.run(&["nightly"]);
    assert_eq!((home.served().len(), home.list(&["skills", "snapshots"])[1]["name"].clone()), (2, json!("s1")));

    assert!(home.fail(1, &["skills", "rollback", "--all", "--to", "s9"]).contains("skills snapshots"));
    let undone = home.json(&["skills", "rollback", "--all", "--to", "s1"]);
    assert_eq!(json!([undone["rolled_back"], undone["unserved"]]), json!([["deploy-website"], ["cook-soup"]]));
    home.run(&["nightly"]);
    assert_eq!((home.skill_text(), home.skill()["version"].clone()), (good, json!(3)));
    assert!(home.run(&["skills", "rollback", "--all", "--to", "2999-01-01"]).contains("as it was"));

    home.run(&["skills", "rollback", "--all", "--to", "s2"]);
    assert!(home.served().len() == 2 && home.run(&["skills", "show", "deploy-website"]).contains("make purge"));
}
