//! A conversation that comes again: the same, longer, changed, shorter, or as a fork.

use serde_json::json;

use crate::support::home::Home;
use crate::support::played;
use crate::support::server::Server;
use crate::support::talk::{PURGE, RECIPE, appended, deploy, deploys, renamed, talk};
use crate::support::worker::Platform;
use crate::sync::laptop;

#[test]
fn the_same_text_counts_once_under_any_id() {
    let home = Home::new();
    let original = deploy(0, PURGE);
    home.learn(&[original.clone(), original.clone(), renamed(&original, "copy"), renamed(&original, "../../copy")]);
    let statuses: Vec<_> = home
        .list(&["trajectories", "list"])
        .iter()
        .map(|row| (row["status"].clone(), row["atom_count"].clone()))
        .collect();
    assert_eq!(json!(statuses), json!([["done", 1], ["filtered", 0], ["filtered", 0]]));
    assert!(home.served().is_empty());
}

#[test]
fn a_late_complaint_revises_the_score_and_withdraws_the_steps() {
    let home = Home::new();
    let conversations = deploys(0..2, &[]);
    home.learn(&conversations);
    assert_eq!(home.atoms_of("deploy-0")[0]["score"], 10);
    assert!(home.skill_text().contains("make upload"));

    let complaint = ["user: That's wrong, the website is still broken on staging."];
    home.learn(&conversations.iter().map(|conversation| appended(conversation, &complaint)).collect::<Vec<_>>());
    let atoms = home.atoms_of("deploy-0");
    assert!(atoms.len() == 1 && atoms[0]["score"].as_i64().unwrap() <= 4, "{atoms:?}");
    assert!(!home.skill_text().contains("make upload"));
}

#[test]
fn growth_keeps_the_tail_and_leaves_earlier_atoms_and_the_skill_alone() {
    let home = Home::new();
    let two_tasks = appended(&deploy(0, &[]), RECIPE);
    home.learn(&[two_tasks.clone(), deploy(1, &[])]);
    let first_atoms = home.json(&["sql", "SELECT id FROM atoms WHERE intent LIKE '%round 0%'"]);
    home.learn(&[
        appended(&two_tasks, &["assistant: Add lemon at the end."]),
        appended(&deploy(1, &[]), &["assistant: You're welcome."]),
    ]);
    let spans: Vec<_> =
        home.atoms_of("deploy-0").iter().map(|atom| (atom["start"].clone(), atom["end"].clone())).collect();
    assert_eq!(json!(spans), json!([[0, 7], [7, 10]]));
    assert_eq!(home.count(&format!("atoms WHERE id = '{}'", first_atoms[0]["id"].as_str().unwrap())), 1);
    assert_eq!(home.count("skill_versions"), 1);
}

#[test]
fn a_change_withdraws_what_rested_on_the_old_text() {
    let home = Home::new();
    home.learn(&[deploy(0, PURGE), deploy(1, &[])]);
    assert!(home.skill_text().contains("purge the cache"));
    let changed = ["user: Is it live?", "run: make status", "tool: live", "assistant: It is live."];
    assert_eq!(home.learn(&[deploy(0, &changed)])["conversations"]["updated"], 1);
    let text = home.skill_text();
    assert!(!text.contains("purge") && text.contains("make upload"), "{text}");
}

#[test]
fn a_shorter_resubmission_deletes_nothing() {
    let home = Home::new();
    let whole = deploy(0, PURGE);
    home.learn(std::slice::from_ref(&whole));
    let shorter = json!({"id": "deploy-0", "messages": whole["messages"].as_array().unwrap()[..3]});
    assert_eq!(home.learn(&[shorter])["conversations"]["unchanged"], 1);
    assert_eq!(home.json(&["trajectories", "show", "deploy-0"])["messages"].as_array().unwrap().len(), 11);
}

#[test]
fn forks_count_their_shared_opening_once_until_the_origin_is_forgotten() {
    let home = Home::new();
    let origin = appended(&deploy(0, &[]), RECIPE);
    let other_task = ["user: Unrelated: please translate good morning into French.", "assistant: Bonjour."];
    home.learn(&[origin, renamed(&appended(&deploy(0, &[]), &other_task), "fork")]);
    assert_eq!(home.atoms_of("fork").iter().map(|atom| atom["start"].clone()).collect::<Vec<_>>(), [7]);
    assert!(home.served().is_empty());

    home.run(&["trajectories", "forget", "deploy-0"]);
    home.run(&["learn"]);
    assert_eq!(home.atoms_of("fork").len(), 2);
}

#[test]
fn two_conversations_with_one_id_in_one_run_are_both_kept() {
    let home = Home::new();
    let input = home.input(&[renamed(&deploy(0, &[]), "1"), talk("1", RECIPE)]);
    assert_eq!(home.json(&["ingest", &input])["new"], 2);
    assert_eq!(home.json(&["ingest", &input])["unchanged"], 2);
}

#[test]
fn a_later_file_that_uses_an_id_again_replaces_nothing() {
    let platform = Platform::new("", played::analyst);
    let server = Server::start(&platform.home);
    for (home, id) in [(&platform.home, "here"), (&laptop(&server), "sent")] {
        let months = [renamed(&deploy(0, &[]), id), talk(id, RECIPE), renamed(&deploy(1, PURGE), id)];
        for result in ["new", "unchanged"] {
            for month in &months {
                assert_eq!(home.json(&["ingest", &home.input(std::slice::from_ref(month))])[result], 1, "{month}");
            }
        }
    }
    assert_eq!(platform.count("trajectory_messages"), 2 * (7 + 2 + 11));
}
