//! The canary on live conversations.

use serde_json::{Value, json};

use crate::api_library::born;
use crate::support::home::Home;
use crate::support::server::{Caller, Server};
use crate::support::talk::{PURGE, RECIPE, appended, deploy, deploys};

/// Recalls as a platform would before its first reply, and gives the version.
fn version_for(caller: &Caller, conversation: &Value) -> i64 {
    let answer =
        caller.recall(conversation["id"].as_str().unwrap(), conversation["messages"][0]["content"].as_str().unwrap());
    answer["skills"][0]["version"].as_i64().unwrap()
}

/// Puts version 2 on trial, and runs conversations that rate each version as `ratings` says until there is a verdict.
fn tried(caller: &Caller, ratings: [u8; 2]) -> (Value, Vec<(Value, i64)>) {
    let skill = born(caller);
    caller.learn(&deploys(2..4, PURGE));
    let mut served = Vec::new();
    for round in 1..15 {
        for mut conversation in deploys(round * 10..round * 10 + 10, PURGE) {
            let version = version_for(caller, &conversation);
            conversation["messages"][5]["rating"] = json!(ratings[version as usize - 1]);
            served.push((conversation, version));
        }
        caller.learn(
            &served[served.len() - 10..].iter().map(|(conversation, _)| conversation.clone()).collect::<Vec<_>>(),
        );
        let trial =
            caller.items(&format!("{skill}/history")).into_iter().find(|version| version["version"] == 2).unwrap();
        if trial["on_trial"] == false {
            return (trial, served);
        }
    }
    panic!("the trial never ended");
}

#[test]
fn a_candidate_that_scores_better_is_promoted_with_its_numbers() {
    let home = Home::new();
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    let (trial, served) = tried(&caller, [2, 10]);
    assert_eq!(
        json!([trial["verdict"], trial["canary"]["candidate"]["mean"], trial["canary"]["main"]["mean"]]),
        json!(["promoted", 10.0, 2.0])
    );
    assert!(
        trial["explanation"].as_str().unwrap().starts_with("Version 2 was promoted: it scored 10.0 in "),
        "{trial}"
    );
    assert!(served.iter().all(|(conversation, version)| version_for(&caller, conversation) == *version));
}

#[test]
fn a_candidate_that_scores_worse_is_rejected_and_withdrawn_though_replay_favours_it() {
    let home = Home::new();
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    let (trial, served) = tried(&caller, [10, 2]);
    assert_eq!(trial["verdict"], "rejected", "{trial}");
    assert!(served.iter().all(|(conversation, _)| version_for(&caller, conversation) == 1));
}

#[test]
fn only_the_atom_that_was_served_counts_and_only_once() {
    let home = Home::new();
    let server = Server::start(&home);
    let caller = server.acting_for("me");
    let skill = born(&caller);
    let from_before = deploy(50, PURGE);
    version_for(&caller, &from_before);
    caller.learn(&deploys(2..4, PURGE));

    let mut two_tasks = appended(&deploy(10, PURGE), RECIPE);
    two_tasks["messages"][5]["rating"] = json!(9);
    two_tasks["messages"][12]["rating"] = json!(1);
    let side = if version_for(&caller, &two_tasks) == 2 { "candidate" } else { "main" };
    caller.recall("deploy-10", "Deploy the website to staging once more.");
    assert_eq!(version_for(&caller, &from_before), 1);
    caller.learn(&[two_tasks.clone(), from_before, deploy(11, PURGE)]);
    caller.learn(&[appended(&two_tasks, &["user: Thanks."])]);

    let canary = caller.items(&format!("{skill}/history"))[0]["canary"].take();
    assert_eq!(canary[side], json!({"scores": 1, "mean": 9.0}), "{canary}");
    assert_eq!(canary["candidate"]["scores"].as_i64().unwrap() + canary["main"]["scores"].as_i64().unwrap(), 1);
}
